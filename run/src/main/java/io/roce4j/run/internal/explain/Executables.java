package io.roce4j.run.internal.explain;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tells which programs the dynamic loader will not preload a library into. */
public final class Executables {
    private static final int ELF_MAGIC = 0x464c457f;
    private static final int CLASS = 4;
    private static final int CLASS_64 = 2;
    private static final int HEADERS_OFFSET = 32;
    private static final int HEADER_SIZE = 54;
    private static final int HEADER_COUNT = 56;
    private static final int PT_INTERP = 3;
    private static final int SET_UID = 0b100_000_000_000;
    private static final int SET_GID = 0b010_000_000_000;
    private static final int START = 4096;

    private Executables() {}

    /** Says why {@code command} itself cannot see the device, if its file shows that. */
    public static Optional<String> obstacle(String command) {
        Stream<File> places = command.contains("/")
                ? Stream.of(new File(command))
                : Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
                        .map(place -> new File(place.isEmpty() ? "." : place, command));
        return places.filter(file -> file.isFile() && file.canExecute())
                .findFirst()
                .flatMap(file -> obstacle(file.toPath()));
    }

    private static Optional<String> obstacle(Path file) {
        try {
            if (changesIdentity(file, SET_UID, "unix:uid") || changesIdentity(file, SET_GID, "unix:gid")) {
                return Optional.of("is set-uid or set-gid");
            }
            try (InputStream in = Files.newInputStream(file)) {
                return linkage(ByteBuffer.wrap(in.readNBytes(START)).order(ByteOrder.LITTLE_ENDIAN));
            }
        } catch (IOException | IndexOutOfBoundsException e) {
            return Optional.empty(); // Running it will tell.
        }
    }

    private static boolean changesIdentity(Path file, int bit, String owner) throws IOException {
        return ((Integer) Files.getAttribute(file, "unix:mode") & bit) != 0
                && !Files.getAttribute(file, owner).equals(Files.getAttribute(Path.of("/proc/self"), owner));
    }

    private static Optional<String> linkage(ByteBuffer elf) {
        if (elf.getInt(0) != ELF_MAGIC) {
            return Optional.empty();
        }
        if (elf.get(CLASS) != CLASS_64) {
            return Optional.of("is a 32-bit program");
        }
        boolean dynamic = IntStream.range(0, elf.getShort(HEADER_COUNT))
                .anyMatch(i ->
                        elf.getInt((int) elf.getLong(HEADERS_OFFSET) + i * elf.getShort(HEADER_SIZE)) == PT_INTERP);
        return dynamic ? Optional.empty() : Optional.of("is statically linked");
    }
}
