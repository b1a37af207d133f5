package io.roce4j.analyzer.html;

import java.util.List;
import java.util.stream.IntStream;
import org.agrona.collections.LongArrayList;

/** One series of a plot. It takes half of its points as they come, and spreads the rest over a duration. */
final class Points {
    private final int most;
    private final long spacingNanos;
    private final LongArrayList nanos = new LongArrayList();
    private final LongArrayList values = new LongArrayList();
    private final LongArrayList frames = new LongArrayList();
    private long nextDueNanos;
    private boolean thinned;

    /** Each list holds the differences from one point to the next, which pack far better. */
    record Content(List<Long> nanos, List<Long> values, List<Long> frames) {}

    Points(long durationNanos, int most) {
        this.most = most;
        spacingNanos = 2 * Math.max(0, durationNanos) / most + 1;
    }

    void add(long time, long value, long frame) {
        if (nanos.size() < most / 2 || (time >= nextDueNanos && nanos.size() <= most)) {
            nanos.addLong(time);
            values.addLong(value);
            frames.addLong(frame);
            nextDueNanos = time + spacingNanos;
        } else {
            thinned = true;
        }
    }

    boolean isThinned() {
        return thinned;
    }

    Content content() {
        return new Content(differences(nanos), differences(values), differences(frames));
    }

    private static List<Long> differences(LongArrayList list) {
        return IntStream.range(0, list.size())
                .mapToObj(i -> list.getLong(i) - (i == 0 ? 0 : list.getLong(i - 1)))
                .toList();
    }
}
