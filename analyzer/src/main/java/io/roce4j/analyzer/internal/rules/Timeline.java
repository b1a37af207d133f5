package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Report;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Counts signs of congestion over time. Intervals double in length as the capture goes on. */
public final class Timeline {
    private static final int INTERVALS = 64;
    private static final long SHORTEST_NANOS = 1000;

    public enum Sign {
        MARK,
        CNP,
        PAUSE
    }

    private final long[][] counts = new long[Sign.values().length][INTERVALS];

    /** The intervals have doubled this often. */
    private int doublings;

    /** Counts a sign at a time after the capture's start. */
    public void count(Sign sign, long nanos) {
        long interval = Math.max(0, nanos) / SHORTEST_NANOS;
        while (interval >> doublings >= INTERVALS) {
            stretch();
        }
        counts[sign.ordinal()][(int) (interval >> doublings)]++;
    }

    public void add(Timeline other) {
        while (doublings < other.doublings) {
            stretch();
        }
        for (int sign = 0; sign < counts.length; sign++) {
            for (int i = 0; i < INTERVALS; i++) {
                counts[sign][(int) ((long) i >> (doublings - other.doublings))] += other.counts[sign][i];
            }
        }
    }

    public long total(Sign sign) {
        return Arrays.stream(counts[sign.ordinal()]).sum();
    }

    /** Up to the last that has a sign. */
    public List<Report.Interval> intervals() {
        List<Report.Interval> intervals = new ArrayList<>();
        int used = 0;
        for (int i = 0; i < INTERVALS; i++) {
            intervals.add(new Report.Interval(
                    ((long) i << doublings) * SHORTEST_NANOS, counts[0][i], counts[1][i], counts[2][i]));
            used = counts[0][i] + counts[1][i] + counts[2][i] > 0 ? i + 1 : used;
        }
        return List.copyOf(intervals.subList(0, used));
    }

    private void stretch() {
        doublings++;
        for (long[] row : counts) {
            for (int i = 0; i < INTERVALS; i++) {
                row[i] = 2 * i < INTERVALS ? row[2 * i] + row[2 * i + 1] : 0;
            }
        }
    }
}
