package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.net.InetAddress;

/**
 * The way to a peer.
 *
 * @param destination the peer's IP address, which is its GID, or a multicast group
 * @param trafficClass the IP header's DSCP and ECN byte
 * @param hopLimit the IP header's time to live
 */
public record AddressVector(InetAddress destination, int trafficClass, int hopLimit) {
    private static final int DEFAULT_HOP_LIMIT = 64;

    /** Checks the ranges. */
    public AddressVector {
        Checks.argument(!destination.isAnyLocalAddress(), "the destination must not be the wildcard address");
        Checks.inRange("the traffic class", trafficClass, 0, 255);
        Checks.inRange("the hop limit", hopLimit, 1, 255);
    }

    /** Returns the way to {@code destination} with traffic class 0 and 64 hops. */
    public static AddressVector to(InetAddress destination) {
        return new AddressVector(destination, 0, DEFAULT_HOP_LIMIT);
    }
}
