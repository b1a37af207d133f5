package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import org.jspecify.annotations.Nullable;

/**
 * One going back of a requester, as it looked when it began.
 *
 * @param waited since the packet was last sent
 * @param original that sending, or null if the capture lacks it or it is forgotten
 * @param earlier what the capture showed of that PSN
 * @param nak what asked for the retry, or null
 * @param sinceAnswer the time since the capture showed the reply to that PSN, or negative if it did not
 * @param certain it cannot be the start of the QP's next life
 * @param silentRetries how many retries, this one included, came since the last reply
 * @param flags those of the packet that showed it to be a retry
 */
public record Retry(
        Trigger trigger,
        Sighting first,
        long position,
        long waited,
        @Nullable Sighting original,
        Earlier earlier,
        @Nullable Nak nak,
        long sinceAnswer,
        boolean certain,
        int silentRetries,
        int flags) {

    /** Even adaptive timers wait this long. */
    static final long SHORTEST_TIMEOUT = 50_000;

    /** Its first packet had been taken for a late one, so no resend is told for that. */
    public boolean isFoundLate() {
        return (flags & Packet.GOES_BACK) == 0;
    }

    /** It was sent before the reply that the capture shows can have arrived. */
    public boolean isCrossed() {
        return trigger == Trigger.TIMEOUT
                && earlier != Earlier.PARTLY_READ
                && sinceAnswer >= 0
                && sinceAnswer <= Math.min(Vantage.SKEW, waited / 2)
                && clocked();
    }

    public Loss loss() {
        if (trigger == Trigger.RNR || isCrossed()) {
            return Loss.NOTHING;
        }
        if (trigger == Trigger.NAK) {
            return switch (earlier) {
                case MISSING -> Loss.REQUEST_NEAR_REQUESTER;
                case BEFORE_CAPTURE -> Loss.REQUEST;
                default -> Loss.REQUEST_NEAR_RESPONDER;
            };
        }
        boolean arrived = trigger == Trigger.IMPLIED_NAK || earlier == Earlier.PARTLY_READ;
        if (earlier == Earlier.BEFORE_CAPTURE || earlier == Earlier.MISSING) {
            return arrived ? Loss.REPLY : earlier == Earlier.MISSING ? Loss.REQUEST_NEAR_REQUESTER : Loss.UNKNOWN;
        }
        if (sinceAnswer >= 0) {
            // Sooner than any timer, it answers a NAK, and a sniffer has recorded its ACK before it.
            return !arrived && clocked() && waited < SHORTEST_TIMEOUT ? Loss.UNKNOWN : Loss.REPLY_NEAR_REQUESTER;
        }
        if (!wayBackSeen()) {
            return arrived ? Loss.REPLY : Loss.UNKNOWN;
        }
        return arrived
                ? Loss.REPLY_NEAR_RESPONDER
                : earlier == Earlier.WITHOUT_ACK_REQUEST ? Loss.REQUEST_NEAR_REQUESTER : Loss.NEAR_RESPONDER;
    }

    public boolean wayBackSeen() {
        return (flags & Packet.WAY_BACK_SEEN) != 0;
    }

    public boolean clocked() {
        return (flags & Packet.CLOCKED) != 0;
    }

    public boolean isComplete() {
        return (flags & Packet.COMPLETE) != 0;
    }

    public enum Earlier {
        SEEN,
        /** It was seen, but the packet after it that asks for a reply was not. */
        WITHOUT_ACK_REQUEST,
        /** It lies within a READ that was seen, so the first responses reached the requester. */
        PARTLY_READ,
        MISSING,
        BEFORE_CAPTURE
    }

    public enum Trigger {
        NAK,
        RNR,
        IMPLIED_NAK,
        TIMEOUT
    }

    /** A NAK that asks the requester to go back to a position. */
    public record Nak(long frame, long time, long position, int syndrome, boolean notReady) {}
}
