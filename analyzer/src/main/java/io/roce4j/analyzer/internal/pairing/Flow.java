package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import org.jspecify.annotations.Nullable;

/** A live flow, as pairing knows it. */
final class Flow {
    private static final int NO_PORT = -2;

    private final FlowId id;
    private final Route route;
    private final Address source;
    private final Address destination;
    private final long hash;
    private final Sequencer sequencer;
    private final Life life = new Life();

    private @Nullable Flow peer;
    private @Nullable Bond bond;
    private @Nullable Trial trial;
    private int port = NO_PORT;
    private int flagsSeen;
    private int number;
    private int shard;
    private long lastFrame;
    private boolean closed;

    Flow(FlowId id, Route route, Sequencer sequencer, boolean pairable) {
        this.id = id;
        this.route = route;
        source = id.source();
        destination = id.destination();
        this.sequencer = sequencer;
        hash = hashOf(Address.hashOfDirection(id.source(), id.destination()), id.destinationQp(), id.sourceQp());
        trial = pairable ? new Trial() : null;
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

    boolean carries(Packet packet) {
        return packet.isBetween(source, destination);
    }

    long hash() {
        return hash;
    }

    Sequencer sequencer() {
        return sequencer;
    }

    Life life() {
        return life;
    }

    /** The opposite flow, once one is chosen. */
    @Nullable
    Flow peer() {
        return peer;
    }

    @Nullable
    Life peerLife() {
        return peer == null ? null : peer.life;
    }

    @Nullable
    Bond bond() {
        return bond;
    }

    /** Null once its pairing is settled, or if it cannot have one. */
    @Nullable
    Trial trial() {
        return trial;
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
        return peer == null || peer.number == 0 || (number != 0 && number < peer.number) ? number : peer.number;
    }

    int shard() {
        return shard;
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
        return (life.hasRequests() && route.crowd().hasLookAlike(life.firstRequest(), false))
                || (life.hasResponses() && route.crowd().hasLookAlike(life.firstResponse(), true));
    }

    void note(Packet packet) {
        lastFrame = packet.frame();
        if ((packet.flags() & Route.REMEMBERED & ~flagsSeen) != 0 || flagsSeen == 0) {
            flagsSeen |= packet.flags();
            route.note(packet);
        }
    }

    void touch(long frame) {
        lastFrame = frame;
    }

    /** Counts it into its route's crowd, at its first request and at its first response. */
    void enterCrowd(Packet packet, boolean responder) {
        if (port == NO_PORT) {
            port = packet.sourcePort();
            route.crowd().countPort(port, 1);
        }
        if (responder) {
            route.crowd().countResponder(packet.psn(), 1);
            countPaired(1);
        } else {
            route.crowd().countRequester(packet.psn(), 1);
        }
    }

    void leaveCrowd() {
        if (port != NO_PORT) {
            route.crowd().countPort(port, -1);
        }
        if (life.hasRequests()) {
            route.crowd().countRequester(life.firstRequest(), -1);
        }
        if (life.hasResponses()) {
            route.crowd().countResponder(life.firstResponse(), -1);
            countPaired(-1);
        }
    }

    void takeNumber(int connection) {
        number = connection;
    }

    void setPeer(@Nullable Flow other, @Nullable Bond why) {
        countPaired(life.hasResponses() ? -1 : 0);
        peer = other;
        bond = why;
        countPaired(life.hasResponses() ? 1 : 0);
    }

    /** Tells the sequencer where the flow now stands. The caller has the shards to itself, or the flow is new. */
    void announce(@Nullable Agreement agreement, boolean sure) {
        shard = connection() % Allowance.SHARDS;
        sequencer.pair(connection(), shard, peer == null ? null : peer.sequencer, agreement, sure);
    }

    void settle() {
        trial = null;
    }

    void close() {
        closed = true;
    }

    private void countPaired(int change) {
        if (bond != null) {
            route.crowd().countPaired(bond.ports() != PortEvidence.NONE, bond.ports() == PortEvidence.EQUAL, change);
        }
    }
}
