package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.Arrays;

/** What an opcode demands of a plain packet, as numbers and masks: opcodes alternate too freely for branches. */
final class PlainOpcode {
    /** In a BTH's first eight bytes: the version, and the reserved bits before the QP. */
    private static final long VERSION_AND_RESERVED = 0x000F_0000_3F00_0000L;

    private static final long SOLICITED = 0x0080_0000_0000_0000L;
    private static final PlainOpcode[] TABLE = new PlainOpcode[256];

    static {
        Arrays.fill(TABLE, new PlainOpcode(Opcode.CNP));
        for (int code = 0; Opcode.of(code).transport() == Transport.RC; code++) {
            TABLE[code] = new PlainOpcode(Opcode.of(code));
        }
    }

    final int headerLength;
    final int leastPayload;

    /** Negative where no packet is plain. */
    final int mostPayload;

    /** All ones where the payload must be an MTU, and so a power of two. */
    final int fullMask;

    /** Of the BTH's first eight bytes. */
    final long zeroBits;

    /** All ones where there is a RETH. Its length, less the payload, must lie between the next two. */
    final int rethMask;

    final int leastBeyondPayload;
    final int mostBeyondPayload;

    /** All ones where there is a {@link Headers#word}. */
    final int wordMask;

    final int zeroWordBits;
    final int impliedWord;

    private PlainOpcode(Opcode opcode) {
        Kind kind = opcode.kind();
        boolean ends = opcode.position().ends();
        boolean hasWord = opcode.has(Header.AETH) || opcode.has(Header.IMM_DT) || opcode.has(Header.IETH);
        boolean sizedByReth = kind == Kind.WRITE && opcode.position().starts();
        boolean plain = opcode.isSegmented() || kind == Kind.READ || kind == Kind.ACKNOWLEDGE;
        headerLength = opcode.headerLength();
        leastPayload = opcode.minPayload(Mtu.MIN);
        mostPayload = plain ? opcode.maxPayload(Mtu.MAX) : -1;
        fullMask = ends ? 0 : -1;
        zeroBits = VERSION_AND_RESERVED | (PacketRules.maySolicit(opcode) ? 0 : SOLICITED);
        rethMask = opcode.has(Header.RETH) ? -1 : 0;
        leastBeyondPayload = !sizedByReth ? -Mtu.MAX : ends ? 0 : 1;
        mostBeyondPayload = sizedByReth && ends ? 0 : (int) (PacketRules.LONGEST_MESSAGE - Mtu.MAX);
        wordMask = hasWord ? -1 : 0;
        zeroWordBits = opcode.has(Header.AETH) ? ~Syndrome.ACK << 24 : 0;
        impliedWord = kind == Kind.READ_RESPONSE && !hasWord ? Syndrome.ACK << 24 : 0;
    }

    static PlainOpcode of(int code) {
        return TABLE[code & 0xFF];
    }
}
