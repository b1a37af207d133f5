package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.OtherTraffic;
import io.roce4j.analyzer.internal.decode.Packet;

/** One direction between two hosts. */
final class Route {
    final Address source;
    final Address destination;
    final String sourceText;
    final String destinationText;
    final long hash;
    private final OtherTraffic otherTraffic;
    Route back = this;
    int flows;

    /** The last response that no request stream could be found for. */
    long lastOrphanResponseFrame;

    long firstV1Frame;
    long firstV2Frame;
    boolean mixedVersionsReported;

    Route(Address source, Address destination, String sourceText, String destinationText, OtherTraffic otherTraffic) {
        this.source = source;
        this.destination = destination;
        this.sourceText = sourceText;
        this.destinationText = destinationText;
        this.hash = Address.hashOfDirection(source, destination);
        this.otherTraffic = otherTraffic;
    }

    /** Whether the capture holds any IP packet that went this way, so that replies would have shown too. */
    boolean isInCapture() {
        return firstFrame() != 0 || otherTraffic.contains(hash);
    }

    void saw(Packet packet) {
        if (packet.is(Headers.ROCE_V1)) {
            firstV1Frame = firstV1Frame == 0 ? packet.frame : firstV1Frame;
        } else if (firstV2Frame == 0) {
            firstV2Frame = packet.frame;
        }
    }

    /** True if one host has sent only RoCEv1 and the other only RoCEv2. */
    boolean mixesVersions() {
        return (isOnlyV1() && back.isOnlyV2()) || (isOnlyV2() && back.isOnlyV1());
    }

    String version() {
        return firstV1Frame != 0 ? "RoCEv1" : "RoCEv2";
    }

    long firstFrame() {
        return Math.max(firstV1Frame, firstV2Frame);
    }

    private boolean isOnlyV1() {
        return firstV1Frame != 0 && firstV2Frame == 0;
    }

    private boolean isOnlyV2() {
        return firstV2Frame != 0 && firstV1Frame == 0;
    }
}
