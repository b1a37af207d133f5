package io.roce4j.cli;

import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Tells RDMA devices from network interfaces, and finds the interface under a software device. */
record NetworkInterfaces(Path sysClass) {
    static final NetworkInterfaces SYSTEM = new NetworkInterfaces(Path.of("/sys/class"));

    /** True for an RDMA NIC, also as "mlx5_0:2". Its packets bypass its network interface. */
    boolean isRdmaHardware(String name) throws IOException {
        String device = name.replaceFirst(":\\d+$", "");
        if (!namesIn("infiniband").contains(device) || namesIn("net").contains(name)) {
            return false;
        }
        // A software device names the interface that it runs on as its parent, or sits on no bus.
        Path attributes = sysClass.resolve("infiniband").resolve(device);
        return Files.exists(attributes.resolve("device")) && !Files.exists(attributes.resolve("parent"));
    }

    /** Turns a software RDMA device into its interface. Any other name is returned as it is. */
    String resolve(String name) throws IOException {
        if (!namesIn("infiniband").contains(name) || namesIn("net").contains(name) || isRdmaHardware(name)) {
            return name;
        }
        // Each RoCE GID names its interface, and the first is the port's own.
        Path link = sysClass.resolve("infiniband").resolve(name).resolve("ports/1/gid_attrs/ndevs/0");
        try {
            return Files.readString(link).strip();
        } catch (IOException e) {
            throw new IOException(name + " has no network interface: its port is down", e);
        }
    }

    String describeAll() throws IOException {
        Stream<String> up = NetworkInterface.networkInterfaces().map(NetworkInterface::getName);
        return String.join(
                ", ",
                Stream.of(up, namesIn("net").stream(), namesIn("infiniband").stream(), Stream.of("any"))
                        .flatMap(names -> names)
                        .distinct()
                        .toList());
    }

    private List<String> namesIn(String deviceClass) throws IOException {
        if (!Files.isDirectory(sysClass.resolve(deviceClass))) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(sysClass.resolve(deviceClass))) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }
}
