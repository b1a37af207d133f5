package io.roce4j.transport.internal.engine;

import io.roce4j.transport.Counter;
import java.util.EnumMap;
import java.util.Map;

/** The values of a device's counters. */
public final class Counters {
    private final long[] values = new long[Counter.values().length];

    /** Counts one. */
    public void add(Counter counter) {
        values[counter.ordinal()]++;
    }

    /** Counts {@code amount}. */
    public void add(Counter counter, long amount) {
        values[counter.ordinal()] += amount;
    }

    /** Returns one value. */
    public long get(Counter counter) {
        return values[counter.ordinal()];
    }

    /** Returns a copy of the values. */
    public Map<Counter, Long> snapshot() {
        Map<Counter, Long> snapshot = new EnumMap<>(Counter.class);
        for (Counter counter : Counter.values()) {
            snapshot.put(counter, values[counter.ordinal()]);
        }
        return snapshot;
    }
}
