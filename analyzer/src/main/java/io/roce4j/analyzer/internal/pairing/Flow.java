package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import org.jspecify.annotations.Nullable;

/** A live flow, as pairing knows it. */
final class Flow extends PsnProgress {
    private static final int NO_PORT = -2;

    private final FlowId id;
    private final Route route;

    private final long hash;
    private final Sequencer sequencer;

    private @Nullable Flow peer;
    private @Nullable QpPairing pairing;
    private @Nullable TentativePairing tentative;
    private int port = NO_PORT;
    private int flagsSeen;
    private int number;
    private int connection;

    private long lastFrame;
    private boolean closed;

    Flow(FlowId id, Route route, Sequencer sequencer, boolean pairable) {
        this.id = id;
        this.route = route;

        this.sequencer = sequencer;
        hash = hashOf(Address.hashOfDirection(id.source(), id.destination()), id.destinationQp(), id.sourceQp());
        tentative = pairable ? new TentativePairing() : null;
    }

    /** This is what tells flows apart. Two of 65,536 have the same one in ten billion captures. */
    static long hashOf(Packet packet) {
        return hashOf(packet.directionHash(), packet.destinationQp(), packet.sourceQp());
    }

    static long hashOf(long direction, int destinationQp, int sourceQp) {
        return Address.mix(direction, ((long) sourceQp << 24) | destinationQp);
    }

    FlowId id() {
        return id;
    }

    Route route() {
        return route;
    }

    long hash() {
        return hash;
    }

    Sequencer sequencer() {
        return sequencer;
    }

    /** The opposite flow, once one is chosen. */
    @Nullable
    Flow peer() {
        return peer;
    }

    @Nullable
    QpPairing pairing() {
        return pairing;
    }

    /** Null once its pairing is settled, or if it cannot have one. */
    @Nullable
    TentativePairing tentative() {
        return tentative;
    }

    /** The UDP source port of its first request or response. */
    int port() {
        return port;
    }

    /** The connection id that it took for itself, or 0. */
    int number() {
        return number;
    }

    /** The id of its connection: the lower of the two flows' numbers. */
    int connection() {
        return connection;
    }

    long lastFrame() {
        return lastFrame;
    }

    long lastUse() {
        return Math.max(lastFrame, peer == null ? 0 : peer.lastFrame);
    }

    boolean isClosed() {
        return closed;
    }

    PortEvidence portsWith(Flow other) {
        return PortEvidence.of(port, id.destinationQp(), other.port, other.id.destinationQp());
    }

    /** Whether another flow on its route began near the same PSN, and so could be taken for this one. */
    boolean hasLookAlike() {
        return (hasRequests() && route.qps().hasLookAlike(firstRequest(), false))
                || (hasResponses() && route.qps().hasLookAlike(firstResponse(), true));
    }

    void note(Packet packet) {
        if (tentative != null && tentative.stepTo(packet.ipId()) > packet.frame() - lastFrame) {
            route.allQps().noteSkippedIdentification();
        }
        lastFrame = packet.frame();
        if ((packet.flags() & Route.REMEMBERED & ~flagsSeen) != 0 || flagsSeen == 0) {
            flagsSeen |= packet.flags();
            route.note(packet);
        }
    }

    void touch(long frame) {
        lastFrame = frame;
    }

    /** Counts it into its route's QPs, at its first request and at its first response. */
    void enterRoute(Packet packet, boolean responder) {
        if (port == NO_PORT) {
            port = packet.sourcePort();
            countIn(1);
        }
        if (responder) {
            route.qps().countResponder(packet.psn(), 1);
            countPaired(1);
        } else {
            route.qps().countRequester(packet.psn(), 1);
        }
    }

    void leaveRoute() {
        countIn(-1);
        if (hasRequests()) {
            route.qps().countRequester(firstRequest(), -1);
        }
        if (hasResponses()) {
            route.qps().countResponder(firstResponse(), -1);
            countPaired(-1);
        }
    }

    void takeNumber(int connection) {
        number = connection;
    }

    void setPeer(@Nullable Flow other, @Nullable QpPairing why) {
        countPaired(hasResponses() ? -1 : 0);
        route.allQps().countPaired(port == NO_PORT ? 0 : (other == null ? 0 : 1) - (peer == null ? 0 : 1));
        peer = other;
        pairing = why;
        countPaired(hasResponses() ? 1 : 0);
    }

    /** Returns what tells the sequencer where the flow now stands.  */
    Runnable announce(@Nullable Agreement agreement, boolean sure) {

        connection = peer == null || peer.number == 0 || (number != 0 && number < peer.number) ? number : peer.number;
        int taken = connection;
        Sequencer other = peer == null ? null : peer.sequencer;
        return () -> sequencer.pair(taken, other, agreement, sure);
    }

    void settle() {
        tentative = null;
    }

    void close() {
        closed = true;
    }

    private void countIn(int change) {
        if (port != NO_PORT) {
            route.qps().countPort(port, change);
            route.allQps().count(port, change);
            route.allQps().countPaired(peer == null ? 0 : change);
        }
    }

    private void countPaired(int change) {
        if (pairing != null) {
            route.qps()
                    .countPaired(pairing.ports() != PortEvidence.NONE, pairing.ports() == PortEvidence.EQUAL, change);
        }
    }
}
