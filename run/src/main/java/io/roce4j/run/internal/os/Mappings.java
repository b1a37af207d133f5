package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.os.Libc;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** What a process has mapped. From Linux 6.11 on, a question costs the same however many mappings there are. */
final class Mappings {
    private static final long PROCMAP_QUERY = 0xC068_6611L;
    private static final int COVERING_OR_NEXT = 0x10;
    private static final int HEX = 16;

    // struct procmap_query, in longs
    private static final int QUERY_LENGTH = 13;
    private static final int QUERY_FLAGS = 1;
    private static final int QUERY_ADDRESS = 2;
    private static final int VMA_START = 3;
    private static final int VMA_END = 4;
    private static final int VMA_FLAGS = 5;

    static final int READABLE = 1;
    static final int WRITABLE = 2;
    static final int SHARED = 8;

    private final int pid;
    private final int maps;

    record Mapping(long start, long end, int flags) {}

    Mappings(int pid) {
        this.pid = pid;
        // Queries go on working when the thread ends.
        maps = ProcFiles.read(Integer.toString(pid), task -> {
                    Files.readSymbolicLink(task.resolve("exe"));
                    return Libc.open(task.resolve("maps").toString(), Libc.O_CLOEXEC);
                })
                .orElse(Descriptors.NONE);
    }

    /** Returns the parts of a range that no mapping with all of {@code flags} covers. */
    Extents lacking(long start, long end, int flags) {
        Extents gaps = new Extents();
        long next = start;
        for (Mapping mapping : overlapping(start, end)) {
            if ((mapping.flags & flags) == flags) {
                gaps.add(next, mapping.start);
                next = mapping.end;
            }
        }
        gaps.add(next, end);
        return gaps;
    }

    void close() {
        Descriptors.close(maps);
    }

    private List<Mapping> overlapping(long start, long end) {
        List<Mapping> found = new ArrayList<>();
        for (long next = start; next < end; ) {
            long[] query = new long[QUERY_LENGTH];
            query[0] = QUERY_LENGTH * Long.BYTES;
            query[QUERY_FLAGS] = COVERING_OR_NEXT;
            query[QUERY_ADDRESS] = next;
            if (Libc.ioctl(maps, PROCMAP_QUERY, query) < 0) {
                return Libc.errno() == Libc.ENOENT ? found : scan(start, end);
            }
            if (query[VMA_START] < end) {
                found.add(new Mapping(query[VMA_START], query[VMA_END], (int) query[VMA_FLAGS]));
            }
            next = query[VMA_END];
        }
        return found;
    }

    private List<Mapping> scan(long start, long end) {
        return ProcFiles.read(Integer.toString(pid), task -> {
                    try (BufferedReader lines =
                            Files.newBufferedReader(task.resolve("maps"), StandardCharsets.ISO_8859_1)) {
                        List<Mapping> found = new ArrayList<>();
                        String line = lines.readLine();
                        if (line == null) {
                            throw new IOException("the thread has ended");
                        }
                        for (; line != null; line = lines.readLine()) {
                            Mapping mapping = parse(line);
                            if (mapping.start >= end) {
                                break;
                            }
                            if (mapping.end > start) {
                                found.add(mapping);
                            }
                        }
                        return found;
                    }
                })
                .orElseThrow(() -> new Errno(Libc.EACCES, "the device may not read /proc/" + pid + "/maps"));
    }

    private static Mapping parse(String line) {
        int dash = line.indexOf('-');
        int space = line.indexOf(' ');
        int flags = (line.charAt(space + 1) == 'r' ? READABLE : 0)
                | (line.charAt(space + 2) == 'w' ? WRITABLE : 0)
                | (line.charAt(space + 4) == 's' ? SHARED : 0);
        return new Mapping(
                Long.parseUnsignedLong(line, 0, dash, HEX), Long.parseUnsignedLong(line, dash + 1, space, HEX), flags);
    }
}
