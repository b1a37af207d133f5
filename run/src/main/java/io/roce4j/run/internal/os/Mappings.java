package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.os.Libc;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a process has mapped. From Linux 6.11 on, a question costs the same however many mappings there are. */
public final class Mappings {
    private static final long PROCMAP_QUERY = 0xC068_6611L;
    private static final int COVERING_OR_NEXT = 0x10;
    private static final int HEX = 16;
    private static final String FLAG_LETTERS = "rwxs";

    // struct procmap_query, in longs
    private static final int QUERY_LENGTH = 13;
    private static final int QUERY_FLAGS = 1;
    private static final int QUERY_ADDRESS = 2;
    private static final int VMA_START = 3;
    private static final int VMA_END = 4;
    private static final int VMA_FLAGS = 5;

    static final int READABLE = 1;
    static final int WRITABLE = 2;
    public static final int EXECUTABLE = 4;
    static final int SHARED = 8;

    private final int pid;
    private final int maps;

    /** One mapping. Only {@link #read} gives its file and the offset there. */
    public record Line(long start, long end, int flags, long offset, String file) {}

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
        for (Line mapping : overlapping(start, end)) {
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

    private List<Line> overlapping(long start, long end) {
        List<Line> found = new ArrayList<>();
        for (long next = start; next < end; ) {
            long[] query = new long[QUERY_LENGTH];
            query[0] = QUERY_LENGTH * Long.BYTES;
            query[QUERY_FLAGS] = COVERING_OR_NEXT;
            query[QUERY_ADDRESS] = next;
            if (Libc.ioctl(maps, PROCMAP_QUERY, query) < 0) {
                return Libc.errno() == Libc.ENOENT ? found : scan(start, end);
            }
            if (query[VMA_START] < end) {
                found.add(new Line(query[VMA_START], query[VMA_END], (int) query[VMA_FLAGS], 0, ""));
            }
            next = query[VMA_END];
        }
        return found;
    }

    private List<Line> scan(long start, long end) {
        return read(pid, end)
                .orElseThrow(() -> new Errno(Libc.EACCES, "the device may not read /proc/" + pid + "/maps"))
                .stream()
                .filter(line -> line.end > start)
                .toList();
    }

    /** Returns the mappings of a process that start below {@code end}. */
    public static Optional<List<Line>> read(int pid, long end) {
        return ProcFiles.read(Integer.toString(pid), task -> {
            try (BufferedReader text = new BufferedReader(
                    new InputStreamReader(Files.newInputStream(task.resolve("maps")), StandardCharsets.UTF_8))) {
                String first = text.readLine();
                if (first == null) {
                    throw new IOException("the thread has ended");
                }
                return Stream.concat(Stream.of(first), text.lines())
                        .map(Mappings::parse)
                        .takeWhile(line -> line.start >= 0 && line.start < end)
                        .toList();
            }
        });
    }

    private static Line parse(String line) {
        int dash = line.indexOf('-');
        int space = line.indexOf(' ');
        int flags = 0;
        for (int bit = 0; bit < FLAG_LETTERS.length(); bit++) {
            flags |= line.charAt(space + 1 + bit) == FLAG_LETTERS.charAt(bit) ? 1 << bit : 0;
        }
        int offset = space + FLAG_LETTERS.length() + 2;
        int slash = line.indexOf('/');
        return new Line(
                Long.parseUnsignedLong(line, 0, dash, HEX),
                Long.parseUnsignedLong(line, dash + 1, space, HEX),
                flags,
                Long.parseUnsignedLong(line, offset, line.indexOf(' ', offset), HEX),
                slash < 0 ? "" : line.substring(slash));
    }
}
