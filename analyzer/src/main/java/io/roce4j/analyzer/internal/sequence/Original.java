package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** A request as it was first sent, to compare with what comes again at its PSN. */
public record Original(
        Sighting packet, long address, int remoteKey, long dmaLength, long operand, long compare, int word) {
    private static final int ID_TO_BTH = 24;
    private static final int PORT_TO_BTH = 8;

    /** The first header field in which two requests differ. */
    public enum Difference {
        OPCODE,
        PAYLOAD_LENGTH,
        ADDRESS,
        REMOTE_KEY,
        DMA_LENGTH,
        OPERANDS,
        IMMEDIATE_OR_IETH
    }

    public static Original of(Packet request) {
        return new Original(
                Sighting.of(request),
                request.address(),
                request.remoteKey(),
                request.dmaLength(),
                request.operand(),
                request.compare(),
                request.word());
    }

    /** Null if the headers are those of a faithful resend. */
    public @Nullable Difference differenceTo(Packet again) {
        Opcode opcode = again.opcode();
        if (!packet.is(Packet.TRUSTED) || !again.isTrusted()) {
            return null;
        }
        if (opcode != packet.opcode()) {
            return Difference.OPCODE;
        }
        boolean lengthsProven = packet.is(Packet.ICRC_GOOD) || again.is(Packet.ICRC_GOOD);
        if (packet.payloadLength() != (short) again.payloadLength() && lengthsProven) {
            return Difference.PAYLOAD_LENGTH;
        }
        if (opcode.has(Header.RETH) || opcode.kind() == Kind.ATOMIC) {
            if (address != again.address() || remoteKey != again.remoteKey()) {
                return address != again.address() ? Difference.ADDRESS : Difference.REMOTE_KEY;
            }
            boolean asksForLess = opcode.kind() == Kind.READ && again.dmaLength() < dmaLength;
            if (dmaLength != again.dmaLength() && !asksForLess) {
                return Difference.DMA_LENGTH;
            }
        }
        if (opcode.kind() == Kind.ATOMIC) {
            boolean compares = opcode.operation() == Operation.COMPARE_SWAP;
            return operand != again.operand() || (compares && compare != again.compare()) ? Difference.OPERANDS : null;
        }
        return opcode.position().ends() && word != again.word() ? Difference.IMMEDIATE_OR_IETH : null;
    }

    /**
     * Whether a packet with the same headers carries other data. The bytes are gone, but the ICRC is linear: the two
     * must differ by exactly what the fields that a resend may change account for.
     */
    public boolean hasOtherPayloadThan(Packet again) {
        int changed = packet.flags() ^ (char) again.flags();
        int harmless = Packet.ACK_REQUEST | Packet.ECN_MARKED | Packet.MALFORMED | Packet.BAD_IP_CHECKSUM;
        if (again.payloadLength() <= 0
                || !again.is(Packet.ICRC_GOOD)
                || again.is(Packet.DIRTY_PAD)
                || (changed & ~harmless) != 0) {
            return false;
        }
        ByteBuffer change = ByteBuffer.allocate(ID_TO_BTH + again.length() - Icrc.LENGTH);
        int unchanged = crcOf(change);
        change.putShort(0, (short) (packet.ipId() ^ again.ipId()))
                .putShort(ID_TO_BTH - PORT_TO_BTH, (short) (packet.sourcePort() ^ again.sourcePort()))
                .put(ID_TO_BTH + 8, (byte) ((changed & Packet.ACK_REQUEST) != 0 ? 0x80 : 0));
        return (packet.icrc() ^ again.icrc()) != (crcOf(change) ^ unchanged);
    }

    private static int crcOf(ByteBuffer bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes.duplicate());
        return (int) crc.getValue();
    }
}
