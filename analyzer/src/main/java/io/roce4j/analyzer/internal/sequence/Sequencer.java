package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One side of a connection: it takes the packets of one flow in the capture's order.
 */
public final class Sequencer {

    /** NICs keep CNPs for one QP microseconds apart; ConnectX by default 4. */
    private static final long SHORTEST_CNP_INTERVAL = 1500;

    static final int DEPTH = 5;

    private final FlowListener listener;
    private final Allowance allowance;

    private final PathMtu mtu;
    private final Identifications ids = new Identifications();
    private @Nullable Sequencer peer;
    private @Nullable Agreement exchange;
    private boolean exchangeIsVoid;
    private @Nullable Requests requests;
    private @Nullable Responses responses;
    private @Nullable Sightings others;
    private @Nullable Sightings cnps;
    private Retention retention = Retention.SHORT;

    /** Rises with each copy and falls with any other packet, so it is positive where the capture doubles all. */
    private long doubling;

    public Sequencer(Allowance allowance, int statedMtu, Function<Sequencer, FlowListener> subscribe) {
        this.allowance = allowance;
        mtu = new PathMtu(statedMtu);
        listener = subscribe.apply(this);
    }

    /** Whether packets of an opcode have PSNs that a QP counts. Those of RD belong to EE contexts. */
    public static boolean isSequenced(Opcode opcode) {
        Transport transport = opcode.transport();
        return transport == Transport.RC || transport == Transport.UC || transport == Transport.XRC;
    }

    /** Null before the flow's first request. */
    public @Nullable Requests requests() {
        return requests;
    }

    /** Null before the flow's first response. */
    public @Nullable Responses responses() {
        return responses;
    }

    /** Null without a CM exchange, or if the traffic does not follow it. */
    public @Nullable Agreement agreement() {
        return exchangeIsVoid ? null : exchange;
    }

    /** What the CM set up, whether or not the traffic follows it. */
    public @Nullable Agreement exchange() {
        return exchange;
    }

    public PathMtu mtu() {
        return mtu;
    }

    /** Gives the flow its connection id, and a peer or none. */
    public void pair(int connection, @Nullable Sequencer other, @Nullable Agreement agreed, boolean sure) {
        if (peer != null) {
            releaseEarlyResponses(Long.MAX_VALUE);
            if (requests != null) {
                requests.messages().forgetReplies();
            }
        }
        peer = other;
        exchange = agreed;
        retention = Retention.of(connection);

        mtu.pairWith(other == null ? null : other.mtu);
        mtu.agreeOn(agreed == null ? 0 : agreed.mtu());
        listener.onPairing(connection, other == null ? null : other.listener, sure);
    }

    public Arrival accept(Packet packet) {
        ids.note(packet.ipId());
        Opcode opcode = packet.opcode();
        boolean sequenced = isSequenced(opcode) && packet.destinationQp() > PacketView.MANAGEMENT_QP;
        Arrival arrival;
        if (sequenced && opcode.kind().isRequest()) {
            arrival = acceptRequest(packet);
        } else if (opcode.kind() == Kind.CNP ? isCopiedCnp(packet) : isCopy(packet)) {
            arrival = Arrival.COPY;
        } else {
            arrival = Arrival.NEW;
            if (sequenced && opcode.kind().isResponse()) {
                acceptResponse(packet);
            } else if (opcode.kind() == Kind.CNP && peer != null) {
                peer.listener.onAskedToSlowDown(packet);
            } else if (opcode.transport() == Transport.UD && opcode.isDefined()) {
                Message datagram = new Message();
                datagram.start(packet, packet.psn(), false);
                datagram.end(Message.Outcome.SENT);
                listener.onRetired(datagram);
            }
        }
        if (arrival != Arrival.COPY) {
            listener.onPacket(packet);
        }
        doubling += arrival == Arrival.COPY ? 2 : -1;
        return arrival;
    }

    /** Forgets what is answered, and gives back its memory. */
    public void trim() {
        if (requests != null) {
            requests.trim();
        }
        if (others != null) {
            others.shrinkTo(0);
        }
        listener.onTrim();
    }

    /** Brings the state of its connection into the cache, one depth of references at a time. The result means nothing. */
    long load(int depth, int packetsToCome) {
        if (depth == 0) {
            return doubling;
        }
        return loadOwn(depth, packetsToCome) + (peer == null ? 0 : peer.loadOwn(depth, packetsToCome));
    }

    private long loadOwn(int depth, int packetsToCome) {
        long sum = requests == null ? 0 : requests.load(depth, packetsToCome);
        return sum
                + switch (depth) {
                    case 1 ->
                        doubling
                                + ids.last()
                                + mtu.agreed()
                                + listener.load(depth)
                                + (responses == null
                                        ? 0
                                        : responses.highestPsn()
                                                + responses.ackFrame()
                                                + (responses.isWaiting() ? 1 : 0));
                    case 2 -> mtu.own() + listener.load(depth) + (others == null ? 0 : others.capacity());
                    case 3 -> others == null ? 0 : others.load(2);
                    default -> 0;
                };
    }

    /** Applies again the responses that had been held against other requests, or none. */
    public void reapply(Collection<Packet> latest) {
        if (responses != null) {
            responses.rewind();
            latest.forEach(this::acceptResponse);
        }
    }

    private Arrival acceptRequest(Packet packet) {
        Arrival arrival = (requests != null ? requests : firstRequest(packet)).accept(packet);
        if (peer != null) {
            peer.releaseEarlyResponses(packet.time());
        }
        return arrival;
    }

    private Requests firstRequest(Packet packet) {
        Agreement agreed = agreement();
        if (agreed != null && packet.isTrusted() && !agreed.allows(packet.psn())) {
            listener.onOtherStart(packet, agreed);
            if (packet.psn() != agreed.peerPsn()) {
                for (Sequencer side : peer == null ? List.of(this) : List.of(this, peer)) {
                    side.exchangeIsVoid = true;
                    side.mtu.agreeOn(0);
                }
            }
        }
        requests = new Requests(listener, mtu, ids, this::isSeenTwice, allowance, retention);
        return requests;
    }

    private void acceptResponse(Packet packet) {
        if (responses == null) {
            responses = new Responses(listener, mtu, allowance);
        }
        responses.accept(packet, peer != null, peer == null ? null : peer.requests);
    }

    /** Applies the responses that have waited too long for their requests. */
    public void releaseEarlyResponses(long now) {
        if (responses != null && responses.isWaiting()) {
            responses.release(peer == null ? null : peer.requests, now);
        }
    }

    /** For any packet but a request. */
    private boolean isCopy(Packet packet) {
        Sightings seen = others == null ? new Sightings(allowance, retention == Retention.LONG ? 256 : 4) : others;
        if (others == null) {
            others = seen;
        }
        Sighting twin = seen.find(packet.psn());
        Sighting.Likeness likeness =
                twin == null ? Sighting.Likeness.OTHER : twin.compare(packet, ids.provesCopy(packet.ipId()));
        boolean certain = likeness == Sighting.Likeness.COPY;
        if (twin == null || likeness == Sighting.Likeness.OTHER || (!certain && mayRepeat(packet, twin))) {
            seen.note(packet);
            return false;
        }
        listener.onCopy(packet, twin, certain);
        seen.noteCopy(packet, certain);
        if (seen.capacity() < 256) {
            seen.grow(); // Where there is one copy there will be more, and some of them later.
        }
        return true;
    }

    /** Whether the capture seems to double every packet of the connection. */
    private boolean isSeenTwice() {
        return doubling + (peer == null ? 0 : peer.doubling) > 0;
    }

    /** A responder answers each duplicate request alike. Where all packets come twice, the first repeat is the copy. */
    private boolean mayRepeat(Packet packet, Sighting twin) {
        return packet.is(Packet.COMPLETE)
                || (packet.kind().isResponse()
                        && peer != null
                        && peer.requests != null
                        && peer.requests.hasRetried()
                        && (twin.doubted() || !isSeenTwice()));
    }

    /** All CNPs are alike, so without proof one is taken for a copy only among other copies, or if it comes too soon. */
    private boolean isCopiedCnp(Packet cnp) {
        if (cnps == null) {
            cnps = new Sightings(allowance, 1);
        }
        Sighting twin = cnps.find(cnp.psn());
        Sighting.Likeness likeness =
                twin == null ? Sighting.Likeness.OTHER : twin.compare(cnp, ids.provesCopy(cnp.ipId()));
        boolean certain = likeness == Sighting.Likeness.COPY;
        if (twin != null
                && (certain
                        || (likeness == Sighting.Likeness.COPY_OR_RESEND
                                && !twin.doubted()
                                && !cnp.is(Packet.COMPLETE)
                                && (isSeenTwice()
                                        || (cnp.is(Packet.CLOCKED)
                                                && cnp.time() - twin.time() < SHORTEST_CNP_INTERVAL))))) {
            listener.onCopy(cnp, twin, certain);
            cnps.noteCopy(cnp, false);
            return true;
        }
        cnps.note(cnp);
        return false;
    }

    /** As {@link FlowListener#onReview}. */
    public void review(Ending own, Ending peers) {
        listener.onReview(own, peers);
    }

    /** Ends the connection of this flow, which spoke first. Each flow has an ending of its own. */
    public void close(Ending own, Ending peers) {
        List<Sequencer> sides = peer == null ? List.of(this) : List.of(this, peer);
        for (Sequencer side : sides) {
            side.releaseEarlyResponses(Long.MAX_VALUE);
            if (side.requests != null) {
                side.requests.decideLate(false);
            }
        }
        for (Sequencer side : sides) {
            side.listener.onEnding(side == this ? own : peers);
        }
        for (Sequencer side : sides) {
            if (side.requests != null) {
                side.requests.messages().retireAll();
            }
        }
        listener.onClosed(own);
        sides.forEach(side -> side.allowance.close());
    }
}
