package io.roce4j.analyzer.internal.rules;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a subscriber remembers of a flow. It is made when it is first needed, so most flows have none of most kinds. */
final class FlowState<T> {
    private static final AtomicInteger KINDS = new AtomicInteger();

    private final int bit = 1 << Objects.checkIndex(KINDS.getAndIncrement(), Integer.SIZE);
    private final Supplier<T> maker;

    /** Each is a constant of its subscriber. */
    FlowState(Supplier<T> maker) {
        this.maker = maker;
    }

    T of(Side side) {
        T state = ifAny(side);
        if (state == null) {
            state = maker.get();
            side.addState(bit, state);
        }
        return state;
    }

    @SuppressWarnings("unchecked") // Only this object adds a state under its bit.
    @Nullable
    T ifAny(Side side) {
        return (T) side.state(bit);
    }
}
