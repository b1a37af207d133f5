package io.roce4j.run.internal.os;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A set of addresses, as ranges that do not touch. */
final class Extents {
    private final TreeMap<Long, Long> endByStart = new TreeMap<>();

    static Extents of(long start, long end) {
        Extents one = new Extents();
        one.add(start, end);
        return one;
    }

    void add(long start, long end) {
        if (start >= end) {
            return;
        }
        Map.Entry<Long, Long> before = endByStart.floorEntry(start);
        long from = before != null && before.getValue() >= start ? before.getKey() : start;
        NavigableMap<Long, Long> joined = endByStart.subMap(from, true, end, true);
        long to = joined.isEmpty() ? end : Math.max(end, joined.lastEntry().getValue());
        joined.clear();
        endByStart.put(from, to);
    }

    void addAll(Extents other) {
        other.endByStart.forEach(this::add);
    }

    /** Returns the lowest address of a range that is in the set, or -1. */
    long firstIn(long start, long end) {
        Map.Entry<Long, Long> before = endByStart.floorEntry(start);
        if (before != null && before.getValue() > start) {
            return start;
        }
        Long after = endByStart.higherKey(start);
        return after != null && after < end ? after : -1;
    }
}
