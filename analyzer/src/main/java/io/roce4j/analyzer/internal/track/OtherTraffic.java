package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.FrameView;
import org.agrona.collections.LongHashSet;

/** The directions between hosts in which IP packets other than RoCE were seen, up to a limit. */
public final class OtherTraffic {
    private static final int MOST_DIRECTIONS = 65_536;

    private final LongHashSet directions = new LongHashSet();

    public static long directionOf(FrameView frame) {
        return Route.hashOf(
                new Address(frame.sourceHigh(), frame.sourceLow()),
                new Address(frame.destinationHigh(), frame.destinationLow()));
    }

    /** Returns true if the direction is new. */
    public boolean add(long direction) {
        return directions.size() < MOST_DIRECTIONS && directions.add(direction);
    }

    boolean contains(long direction) {
        return directions.contains(direction);
    }
}
