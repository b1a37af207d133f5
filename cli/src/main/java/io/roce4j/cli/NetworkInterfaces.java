package io.roce4j.cli;

import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Turns the name of an RDMA device into that of its network interface. */
record NetworkInterfaces(Path sysClass) {
    static final NetworkInterfaces SYSTEM = new NetworkInterfaces(Path.of("/sys/class"));

    /** Any other name is returned as it is. */
    String resolve(String name) throws IOException {
        if (!namesIn("infiniband").contains(name) || namesIn("net").contains(name)) {
            return name;
        }
        // Each RoCE GID names its interface, and the first is the port's own.
        Path link = sysClass.resolve("infiniband").resolve(name).resolve("ports/1/gid_attrs/ndevs/0");
        try {
            return Files.readString(link).strip();
        } catch (IOException e) {
            throw new IOException(
                    name + " has no network interface: its port is down, or is InfiniBand and not RoCE", e);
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
