package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.Packet;

/** One direction between two hosts. */
final class Route {
    final Address source;
    final Address destination;
    final String sourceText;
    final String destinationText;
    final long hash;
    Route back = this;
    int flows;

    /** The last packet of any kind, or 0 if this direction is not in the capture. */
    long lastFrame;

    /** The last response that no request stream could be found for. */
    long lastOrphanResponseFrame;

    long firstV1Frame;
    long firstV2Frame;
    boolean mixedVersionsReported;

    Route(Address source, Address destination, String sourceText, String destinationText) {
        this.source = source;
        this.destination = destination;
        this.sourceText = sourceText;
        this.destinationText = destinationText;
        this.hash = Address.mix(source.hash(), destination.hash());
    }

    void saw(Packet packet) {
        lastFrame = packet.frame;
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
