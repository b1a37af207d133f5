package io.roce4j.run.internal.link;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/** The files by which libibverbs, librdmacm and scripts find the device. */
public final class Sysfs {
    private Sysfs() {}

    /** Writes the files of one device under {@code root}, and returns the directory of its port. */
    public static Path write(Path root, Port port) throws IOException {
        String node = "uverbs" + port.index();
        String guid = groups(HexFormat.of().formatHex(port.guid()));
        Path classes = root.resolve("sys/class");
        write(classes, "misc/rdma_cm/abi_version", "4", "infiniband_verbs/abi_version", "6");
        write(
                classes.resolve("infiniband_verbs/" + node),
                "ibdev",
                port.deviceName(),
                "abi_version",
                "2",
                "dev",
                "1:3");
        Path device = classes.resolve("infiniband/" + port.deviceName());
        write(
                device,
                "node_type",
                "1: CA",
                "node_guid",
                guid,
                "sys_image_guid",
                guid,
                "node_desc",
                "roce4j",
                "fw_ver",
                "0.0.0");
        write(device, "parent", port.interfaceName());
        Files.createDirectories(device.resolve("device/net/" + port.interfaceName()));
        Files.createDirectories(device.resolve("device/infiniband_verbs/" + node));
        Path first = device.resolve("ports/" + Port.NUMBER);
        writeState(first, true);
        write(first, "link_layer", "Ethernet", "pkeys/0", "0xffff");
        write(first, "lid", "0x0", "lid_mask_count", "0", "sm_lid", "0x0", "sm_sl", "0");
        write(first, "rate", "10 Gb/sec (1X QDR)", "cap_mask", "0x%08x".formatted(Port.CAPABILITIES), "has_smi", "0");
        for (int index = 0; index < Port.GID_TABLE_LENGTH; index++) {
            byte[] gid = index < Port.GIDS ? Port.gid(port.address()) : new byte[Port.GID_LENGTH];
            write(first, "gids/" + index, groups(HexFormat.of().formatHex(gid)));
            write(first, "gid_attrs/types/" + index, "RoCE v2", "gid_attrs/ndevs/" + index, port.interfaceName());
        }
        // Only stat sees these: opening them is the preloaded library's business.
        Path nodes = Files.createDirectories(root.resolve("dev/infiniband"));
        for (String name : port.index() == 0 ? List.of(node, "rdma_cm") : List.of(node)) {
            Files.createSymbolicLink(nodes.resolve(name), Path.of("/dev/null"));
        }
        return first;
    }

    /** Writes whether the port with this directory is up. */
    public static void writeState(Path port, boolean up) throws IOException {
        write(port, "state", up ? "4: ACTIVE" : "1: DOWN", "phys_state", up ? "5: LinkUp" : "3: Disabled");
    }

    static void write(Path directory, String... namesAndValues) throws IOException {
        for (int i = 0; i < namesAndValues.length; i += 2) {
            Path file = directory.resolve(namesAndValues[i]);
            Files.createDirectories(file.getParent());
            Files.writeString(file, namesAndValues[i + 1] + "\n");
        }
    }

    private static String groups(String hex) {
        return hex.replaceAll("(....)(?!$)", "$1:");
    }
}
