package io.roce4j.analyzer.internal.upper;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One side's latest messages, by position. */
final class Spans {
    private static final int LEAST_REMOVED = 4;

    private final List<Span> spans = new ArrayList<>(0);

    /** Those before this are forgotten, and are removed in bulk. */
    private int head;

    int size() {
        return spans.size() - head;
    }

    Span oldest() {
        return spans.get(head);
    }

    void removeOldest() {
        if (++head >= LEAST_REMOVED && head >= size()) {
            spans.subList(0, head).clear();
            head = 0;
        }
    }

    /** A message that is not the last by position starts another life of the QP. */
    void add(Span span) {
        if (size() > 0 && spans.get(spans.size() - 1).first >= span.first) {
            spans.clear();
            head = 0;
        }
        spans.add(span);
    }

    /** The last that starts at or before a position. */
    @Nullable
    Span floor(long position) {
        int low = head;
        int high = spans.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (spans.get(middle).first <= position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low == head ? null : spans.get(low - 1);
    }
}
