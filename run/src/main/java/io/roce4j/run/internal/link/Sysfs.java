package io.roce4j.run.internal.link;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;

/** The files by which libibverbs, librdmacm and scripts find the device. */
public final class Sysfs {
    private Sysfs() {}

    /** Writes the tree under {@code root}. */
    public static void write(Path root, Port port) throws IOException {
        String guid = groups(HexFormat.of().formatHex(port.guid()));
        Path classes = root.resolve("sys/class");
        write(classes, "misc/rdma_cm/abi_version", "4", "infiniband_verbs/abi_version", "6");
        write(classes.resolve("infiniband_verbs/uverbs0"), "ibdev", Port.DEVICE_NAME, "abi_version", "2", "dev", "1:3");
        Path device = classes.resolve("infiniband/" + Port.DEVICE_NAME);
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
        Files.createDirectories(device.resolve("device/infiniband_verbs/uverbs0"));
        Path first = device.resolve("ports/" + Port.NUMBER);
        write(first, "state", "4: ACTIVE", "phys_state", "5: LinkUp", "link_layer", "Ethernet", "pkeys/0", "0xffff");
        write(first, "lid", "0x0", "rate", "10 Gb/sec (1X QDR)");
        for (int index = 0; index < Port.GID_TABLE_LENGTH; index++) {
            byte[] gid = index < Port.GIDS ? Port.gid(port.address()) : new byte[Port.GID_LENGTH];
            write(first, "gids/" + index, groups(HexFormat.of().formatHex(gid)));
            write(first, "gid_attrs/types/" + index, "RoCE v2", "gid_attrs/ndevs/" + index, port.interfaceName());
        }
        // Only stat sees these: opening them is the preloaded library's business.
        Path nodes = Files.createDirectories(root.resolve("dev/infiniband"));
        Files.createSymbolicLink(nodes.resolve("uverbs0"), Path.of("/dev/null"));
        Files.createSymbolicLink(nodes.resolve("rdma_cm"), Path.of("/dev/null"));
    }

    private static void write(Path directory, String... namesAndValues) throws IOException {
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
