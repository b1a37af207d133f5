package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Opcode;

/**
 * When and where a packet was captured, and enough of it to know it again.
 *
 * @param flags the lower sixteen of {@link Packet#flags}
 * @param doubted a repeat of it has already been taken for a copy without proof
 */
public record Sighting(
        long frame,
        long time,
        int psn,
        Opcode opcode,
        int payloadLength,
        int flags,
        int icrc,
        int place,
        int ipId,
        int sourcePort,
        boolean doubted) {

    public enum Likeness {
        OTHER,
        /** The same bytes so soon after that it is a copy or a very quick retransmission. */
        COPY_OR_RESEND,
        COPY
    }

    public static Sighting of(Packet packet) {
        return new Sighting(
                packet.frame(),
                packet.time(),
                packet.psn(),
                packet.opcode(),
                (short) packet.payloadLength(),
                (char) packet.flags(),
                packet.icrc(),
                packet.place(),
                (char) packet.ipId(),
                (char) packet.sourcePort(),
                false);
    }

    public boolean is(int flag) {
        return (flags & flag) != 0;
    }

    /** Whether a later packet is this one again. An Identification that {@code tells} is one that no resend repeats. */
    public Likeness compare(Packet packet, boolean tells) {
        if (psn != packet.psn()
                || icrc != packet.icrc()
                || opcode != packet.opcode()
                || ipId != (char) packet.ipId()
                || payloadLength != (short) packet.payloadLength()) {
            return Likeness.OTHER;
        }
        long apart = Math.abs(packet.time() - time);
        if ((place != packet.place() && apart < 1000 * Vantage.MILLISECOND)
                || (tells && apart < 50 * Vantage.MILLISECOND)) {
            return Likeness.COPY;
        }
        return apart < Vantage.MILLISECOND ? Likeness.COPY_OR_RESEND : Likeness.OTHER;
    }
}
