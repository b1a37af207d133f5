package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.sequence.Loss;

/** How many of a requester's retries each kind of loss set off. */
public final class Losses {
    static final Losses NONE = new Losses();

    private final long[] counts = new long[Loss.values().length];

    private Losses() {}

    /** Returns what to go on counting with. */
    @SuppressWarnings("ReferenceEquality")
    Losses add(Loss loss) {
        Losses own = this == NONE ? new Losses() : this;
        own.counts[loss.ordinal()]++;
        return own;
    }

    public long of(Loss loss) {
        return counts[loss.ordinal()];
    }
}
