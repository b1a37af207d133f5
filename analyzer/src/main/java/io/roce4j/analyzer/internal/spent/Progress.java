package io.roce4j.analyzer.internal.spent;

import io.roce4j.analyzer.TimeReport;
import java.util.ArrayList;
import java.util.List;

/** Goodput and the operations outstanding, over time. Intervals double in length as the capture goes on. */
final class Progress {
    private static final int INTERVALS = 128;

    // Whole numbers, so that the order of the operations changes nothing.
    private final long[] bytes = new long[INTERVALS];
    private final long[] operationNanos = new long[INTERVALS];
    /** The logarithm of an interval's nanoseconds. */
    private int shift = 10;

    private long first = Long.MAX_VALUE;
    private long last;

    /** Adds operations that were under way between two times since the first packet. */
    void add(long from, long to, long operations, long payload) {
        while (to >> shift >= INTERVALS) {
            stretch();
        }
        first = Math.min(first, from);
        last = Math.max(last, to);
        int interval = (int) (from >> shift);
        long spread = 0;
        long at = from;
        for (; interval < to >> shift; interval++) {
            long end = (interval + 1L) << shift;
            long byEnd = (long) ((double) payload * (double) (end - from) / (double) (to - from));
            bytes[interval] += byEnd - spread;
            operationNanos[interval] += operations * (end - at);
            spread = byEnd;
            at = end;
        }
        bytes[interval] += payload - spread;
        operationNanos[interval] += operations * (to - at);
    }

    /** From the first operation to the last. */
    long nanos() {
        return Math.max(1, last - first);
    }

    List<TimeReport.Interval> intervals(long offset) {
        List<TimeReport.Interval> intervals = new ArrayList<>();
        long length = 1L << shift;
        for (int i = 0; i * length <= last; i++) {
            intervals.add(new TimeReport.Interval(
                    offset + i * length,
                    length,
                    Math.round(8e9 * (double) bytes[i] / (double) length),
                    Math.rint(1000 * (double) operationNanos[i] / (double) length) / 1000));
        }
        return List.copyOf(intervals);
    }

    private void stretch() {
        shift++;
        for (long[] row : List.of(bytes, operationNanos)) {
            for (int i = 0; i < INTERVALS; i++) {
                row[i] = 2 * i < INTERVALS ? row[2 * i] + row[2 * i + 1] : 0;
            }
        }
    }
}
