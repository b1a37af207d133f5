package io.roce4j.analyzer.internal.timing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The data that goes one way for one requester: at what pace, and when its latest bursts were. */
public final class Transfers {
    /** A pace is the time that this many bytes take. */
    public static final int PACE_BYTES = 1 << 16;

    /** Messages that follow each other more closely belong to one burst. */
    private static final long BURST_GAP = 8000;

    private static final long[] NONE = {};

    /** A stretch of the capture's time. */
    public record Burst(long from, long to) {}

    private final Durations pace = new Durations();
    private long messages;
    private long largest;
    private long pacedBytes;
    private long first;
    private long from;
    private long to;

    /** A ring of the bursts before the present one, each as its start and its end. */
    private long[] earlier = NONE;

    private long bursts;

    void add(long start, long end, long size, int burstsKept) {
        if (messages++ == 0) {
            first = start;
            from = start;
        } else if (start - to > BURST_GAP) {
            if (2 * bursts == earlier.length && bursts < burstsKept) {
                earlier = Arrays.copyOf(earlier, Math.max(8, 4 * earlier.length));
            }
            int at = (int) (2 * bursts++) & (earlier.length - 1);
            earlier[at] = from;
            earlier[at + 1] = to;
            from = start;
        }
        to = Math.max(to, end);
        largest = Math.max(largest, size);
    }

    void addPace(long nanos, long size) {
        pacedBytes += size;
        pace.add((long) ((float) nanos * PACE_BYTES / (float) size));
    }

    /** Within messages, where the NIC sets it and not the program. */
    public Durations pace() {
        return pace;
    }

    public long pacedBytes() {
        return pacedBytes;
    }

    public long start() {
        return first;
    }

    /** Of the latest message, as first sent. */
    public long end() {
        return to;
    }

    public long burstCount() {
        return messages == 0 ? 0 : bursts + 1;
    }

    public long messages() {
        return messages;
    }

    public long largestSize() {
        return largest;
    }

    /** Whether there were bursts before those that are kept. */
    public boolean hasForgotten() {
        return 2 * bursts > earlier.length;
    }

    /** The oldest first. */
    public List<Burst> bursts() {
        List<Burst> all = new ArrayList<>();
        for (long i = Math.max(0, bursts - earlier.length / 2); i < bursts; i++) {
            int at = (int) (2 * i) & (earlier.length - 1);
            all.add(new Burst(earlier[at], earlier[at + 1]));
        }
        if (messages > 0) {
            all.add(new Burst(from, to));
        }
        return all;
    }
}
