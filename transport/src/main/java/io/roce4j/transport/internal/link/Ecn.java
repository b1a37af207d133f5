package io.roce4j.transport.internal.link;

import io.roce4j.transport.AddressVector;

/** The two low bits of the traffic class. */
public final class Ecn {
    private static final int MASK = 3;
    private static final int ECT_0 = 2;
    private static final int CONGESTION_EXPERIENCED = 3;

    private Ecn() {}

    /** Tells whether a switch may mark the packet in place of dropping it. */
    public static boolean isCapable(int trafficClass) {
        return (trafficClass & MASK) != 0;
    }

    /** Tells whether a switch has marked the packet. */
    public static boolean isMarked(int trafficClass) {
        return (trafficClass & MASK) == CONGESTION_EXPERIENCED;
    }

    /** Returns the traffic class with the mark. */
    public static int mark(int trafficClass) {
        return trafficClass | CONGESTION_EXPERIENCED;
    }

    /** Returns {@code path} with ECT(0), unless its ECN bits are set already. */
    public static AddressVector capable(AddressVector path) {
        return isCapable(path.trafficClass())
                ? path
                : new AddressVector(path.destination(), path.trafficClass() | ECT_0, path.hopLimit());
    }
}
