package io.roce4j.analyzer.internal.vantage;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/** A packet that the last points on its way lack. What the hosts do next tells whether it was lost. */
final class Suspect {
    enum Fate {
        LOST,
        /** It arrived, so only the captures missed it. */
        ARRIVED,
        /** Nothing is ever sent again on UC and UD, so nothing could tell. */
        UNRELIABLE,
        /** It was sent again in any case, along with an earlier one. */
        OPEN,
        /** The hosts do as well without it, as without an ACK that a later one makes up for. */
        NEEDLESS,
        /** The next capture had not begun, and nothing shows that it was lost. */
        UNWATCHED
    }

    final FlowPath path;
    final long frame;
    final Opcode opcode;
    final int psn;
    final Point after;
    final Point before;

    private final boolean watched;

    /** A response had its PSN, though perhaps for another QP. */
    private boolean answered;

    /** That response was an RNR NAK or vanished itself, so the sender had to go back although this arrived. */
    private boolean excused;

    /** The flow of a NAK that asked for its PSN, and the NAK's place there. */
    private @Nullable FlowPath asker;

    private long askedAt;

    /** Another with the same hosts and PSN. Responses do not name the QP that they come from. */
    @Nullable
    Suspect alike;

    private final long place;
    private final boolean isResent;
    private final boolean isNak;
    private @Nullable Fate fate;

    /** {@code earlier} is the suspect that it repeats, for which alone a receiver sends a NAK. */
    Suspect(Sighting packet, Point after, Point before, boolean watched, @Nullable Suspect earlier) {
        this.watched = watched;
        asker = earlier == null || earlier.excused ? null : earlier.asker;
        path = packet.path;
        frame = packet.frame;
        opcode = packet.opcode;
        psn = packet.psn;
        isNak = opcode.kind() == Kind.ACKNOWLEDGE && !Syndrome.isAck(packet.syndrome);
        place = path.judged;
        isResent = packet.isResent;
        this.after = after;
        this.before = before;
    }

    /** Takes a response with its PSN. */
    void noteResponse(Sighting response) {
        if (response.opcode.kind() == Kind.ACKNOWLEDGE && response.syndrome == Syndrome.NAK_SEQUENCE) {
            asker = response.path;
            askedAt = response.path.judged;
        } else {
            answered = true;
            excused |= !Syndrome.isAck(response.syndrome) || response.seenAt != response.path.allStops;
        }
    }

    /**
     * A sender goes back to the first packet that was lost, and repeats those after it whether they arrived or not. If
     * later ones did arrive, a receiver of requests says so with a NAK.
     */
    void noteRepeat(boolean goesBack) {
        boolean lacked = asker != null || !laterArrived() || opcode.kind() == Kind.READ_RESPONSE;
        fate = goesBack && lacked && !excused && !isNak ? Fate.LOST : open();
    }

    /** Ends the wait for evidence. */
    Fate settle() {
        fate = fate != null ? fate : fateIfNeverRepeated();
        return watched || fate == Fate.LOST ? fate : Fate.UNWATCHED;
    }

    private Fate fateIfNeverRepeated() {
        if (opcode.transport() == Transport.UC || opcode.transport() == Transport.UD) {
            return Fate.UNRELIABLE;
        }
        if (asker != null && !answered && asker.judged == askedAt) {
            // The receiver is still waiting for it.
            return Fate.LOST;
        }
        boolean needed = (opcode.kind().isRequest() && !isResent) || opcode.kind() == Kind.READ_RESPONSE;
        return needed && (answered || laterArrived()) ? Fate.ARRIVED : open();
    }

    private Fate open() {
        return opcode.kind() == Kind.ACKNOWLEDGE || opcode.kind() == Kind.CNP ? Fate.NEEDLESS : Fate.OPEN;
    }

    private boolean laterArrived() {
        return path.lastArrived > place;
    }
}
