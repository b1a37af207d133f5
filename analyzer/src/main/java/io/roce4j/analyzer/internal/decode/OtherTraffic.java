package io.roce4j.analyzer.internal.decode;

import org.agrona.collections.LongHashSet;

/** The directions between hosts in which IP packets other than RoCE were seen, up to a limit. */
public final class OtherTraffic {
    private static final int MOST_DIRECTIONS = 65_536;

    private final LongHashSet directions = new LongHashSet();

    /** Returns true if the direction is new. */
    public boolean add(long direction) {
        return directions.size() < MOST_DIRECTIONS && directions.add(direction);
    }

    public boolean contains(long direction) {
        return directions.contains(direction);
    }
}
