package io.roce4j.analyzer.html;

import java.util.Arrays;
import org.agrona.collections.LongArrayList;

/** One series of a plot. It takes half of its points as they come, and spreads the rest over a duration. */
final class Points {
    private final int most;
    private final long spacingNanos;

    /** The time, value and frame of each point in turn. */
    private final LongArrayList points = new LongArrayList();

    private long nextDueNanos;
    private boolean thinned;

    /** Each list holds the differences from one point to the next, which pack far better. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Content(long[] nanos, long[] values, long[] frames) {}

    Points(long durationNanos, int most) {
        this.most = most;
        spacingNanos = 2 * Math.max(0, durationNanos) / most + 1;
    }

    void add(long time, long value, long frame) {
        int size = points.size() / 3;
        if (size < most / 2 || (time >= nextDueNanos && size <= most)) {
            points.addLong(time);
            points.addLong(value);
            points.addLong(frame);
            nextDueNanos = time + spacingNanos;
        } else {
            thinned = true;
        }
    }

    boolean isThinned() {
        return thinned;
    }

    Content content() {
        return new Content(differences(0), differences(1), differences(2));
    }

    private long[] differences(int column) {
        long[] steps = new long[points.size() / 3];
        Arrays.setAll(steps, i -> points.getLong(3 * i + column) - (i == 0 ? 0 : points.getLong(3 * (i - 1) + column)));
        return steps;
    }
}
