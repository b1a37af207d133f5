package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.analyzer.internal.sequence.Subscriber;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/** Counts a flow's packets and its signs of congestion, and notes how it travels. */
final class Traffic implements Subscriber {
    private final Side side;
    private long packets;
    private long lastFrame;
    private long lastTime;
    private long firstFrame = Long.MAX_VALUE;
    private long firstTime;
    private long resent;
    private long ecnMarked;
    private long cnps;
    private long readResponses;
    private Transport transport = Transport.CNP;

    Traffic(Side side) {
        this.side = side;
    }

    @Override
    public void onPacket(Packet packet) {
        if (transport == Transport.CNP) {
            begin(packet);
        }
        packets++;
        lastFrame = Math.max(lastFrame, packet.frame());
        lastTime = Math.max(lastTime, packet.time());
        readResponses += packet.kind() == Kind.READ_RESPONSE ? 1 : 0;
        if (packet.is(Packet.ECN_MARKED)) {
            countMark(packet);
        }
        if (packet.kind() == Kind.CNP) {
            countCnp(packet);
        }
    }

    /** A switch that mirrors ingress and egress marks between the two. */
    @Override
    public void onCopy(Packet copy, Sighting earlier, boolean certain) {
        if (copy.is(Packet.ECN_MARKED) && !earlier.is(Packet.ECN_MARKED)) {
            countMark(copy);
        }
    }

    @Override
    public void onRetry(Retry retry) {
        resent += retry.isFoundLate() ? 1 : 0;
    }

    @Override
    public void onResend(Packet request, Retry retry, @Nullable Original original) {
        resent++;
    }

    /** CNPs may have a class of their own, so a flow is described by its first other packet. */
    private void begin(Packet packet) {
        if (packet.frame() < firstFrame) {
            firstFrame = packet.frame();
            firstTime = packet.time();
        }
        transport = packet.opcode().transport();
        if (transport != Transport.CNP) {
            side.noteLink(packet.link());
        }
    }

    private void countMark(Packet packet) {
        ecnMarked++;
        side.shard()
                .timeline()
                .count(Timeline.Sign.MARK, packet.time() - side.tallies().startTime());
        if (!side.findings().countsAgain(Rule.ECN_MARKED)) {
            FlowId flow = side.flow();
            side.raise(
                    Rule.ECN_MARKED,
                    packet.frame(),
                    "Packets from %s met congestion on their way to %s.",
                    flow.source(),
                    flow.destination());
        }
    }

    private void countCnp(Packet packet) {
        cnps++;
        side.shard()
                .timeline()
                .count(Timeline.Sign.CNP, packet.time() - side.tallies().startTime());
        if (!side.findings().countsAgain(Rule.CNP)) {
            FlowId flow = side.flow();
            side.raise(
                    Rule.CNP,
                    packet.frame(),
                    "%s asks QP %d of %s to slow down.",
                    flow.source(),
                    flow.destinationQp(),
                    flow.destination());
        }
    }

    Transport transport() {
        return transport;
    }

    ClosedConnection.Counts counts() {
        return new ClosedConnection.Counts(
                packets, resent, ecnMarked, cnps, readResponses, firstFrame, firstTime, lastFrame, lastTime);
    }
}
