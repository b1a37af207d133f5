package io.roce4j.analyzer.internal.track;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Compares a request with the one first seen at its PSN. */
final class Resends {
    private static final int ID_FROM_BTH = 24;
    private static final int PORT_FROM_BTH = 8;

    private Resends() {}

    /** How the headers differ, in words, or null if the packet is a faithful resend. */
    static @Nullable String difference(SentPacket original, Headers packet) {
        if (!original.isTrusted() || !packet.isTrusted()) {
            return null;
        }
        Opcode opcode = packet.opcode();
        if (original.code != packet.code) {
            return opcode + " in place of " + original.opcode();
        }
        boolean lengthsProven = original.is(Headers.ICRC_GOOD) || packet.is(Headers.ICRC_GOOD);
        if (original.payloadLength != packet.payloadLength && lengthsProven) {
            return packet.payloadLength + " bytes in place of " + original.payloadLength;
        }
        if (opcode.has(Header.RETH) || opcode.kind() == Kind.ATOMIC) {
            if (original.address != packet.address) {
                return "address " + Words.address(packet.address) + " in place of " + Words.address(original.address);
            }
            if (original.remoteKey != packet.remoteKey) {
                return "R_Key " + Words.hex32(packet.remoteKey) + " in place of " + Words.hex32(original.remoteKey);
            }
            boolean asksForLess = opcode.kind() == Kind.READ && packet.dmaLength < original.dmaLength;
            if (original.dmaLength != packet.dmaLength && !asksForLess) {
                return "length " + packet.dmaLength + " in place of " + original.dmaLength;
            }
        }
        if (opcode.kind() == Kind.ATOMIC) {
            boolean compares = opcode.operation() == Operation.COMPARE_SWAP;
            return original.operand != packet.operand || (compares && original.compare != packet.compare)
                    ? "other operands"
                    : null;
        }
        return original.word != packet.word ? "other immediate data or another key to invalidate" : null;
    }

    /**
     * Whether two packets with the same headers carry different data. The bytes are gone, but the ICRC is linear: the
     * two ICRCs must differ by exactly what the fields that a resend may change account for.
     */
    static boolean payloadDiffers(SentPacket original, Headers packet) {
        if (packet.payloadLength <= 0
                || !original.is(Headers.ICRC_GOOD)
                || !packet.is(Headers.ICRC_GOOD)
                || original.is(Headers.DIRTY_PAD)
                || packet.is(Headers.DIRTY_PAD)) {
            return false;
        }
        int flags = original.flags ^ packet.flags;
        if ((flags & ~(Headers.ACK_REQUEST | Headers.ECN_MARKED | Headers.FROM_MERGED_FRAME | Headers.MALFORMED))
                != 0) {
            return false;
        }
        int covered = ID_FROM_BTH + packet.length - Icrc.LENGTH;
        ByteBuf change = Unpooled.wrappedBuffer(new byte[covered]);
        int unchanged = crcOf(change);
        change.setShort(0, original.ipId ^ packet.ipId);
        change.setShort(ID_FROM_BTH - PORT_FROM_BTH, original.sourcePort ^ packet.sourcePort);
        change.setByte(ID_FROM_BTH + 8, (flags & Headers.ACK_REQUEST) != 0 ? 0x80 : 0);
        return (original.icrc ^ packet.icrc) != (crcOf(change) ^ unchanged);
    }

    private static int crcOf(ByteBuf bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes.array());
        return (int) crc.getValue();
    }
}
