package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.Psn;

/** A packet's transport fields, which outlive its bytes. A field of a header that the opcode lacks is undefined. */
public class Headers extends Sighting {
    public static final int ACK_REQUEST = 1;
    public static final int SOLICITED = 1 << 1;
    public static final int MIGRATION_REQUEST = 1 << 2;
    public static final int RESERVED_BITS = 1 << 3;
    public static final int DIRTY_PAD = 1 << 4;
    public static final int ECN_MARKED = 1 << 5;
    public static final int ROCE_V1 = 1 << 6;
    public static final int IP_OPTIONS = 1 << 7;
    public static final int ICRC_GOOD = 1 << 8;
    public static final int ICRC_BAD = 1 << 9;

    /** The headers after the BTH are there to be read. */
    public static final int EXTENDED = 1 << 10;

    /** Nothing suggests that the fields differ from what the sender wrote into one packet. */
    public static final int TRUSTED = 1 << 11;

    /** It breaks a rule about one packet. */
    public static final int MALFORMED = 1 << 12;

    public static final int UDP_LENGTH_DIFFERS = 1 << 13;
    public static final int FROM_MERGED_FRAME = 1 << 14;
    public static final int MAY_BE_MERGED = 1 << 15;
    public static final int RXE_FLUSH_ICRC = 1 << 16;

    public int flags;
    public int payloadLength;
    public int sourcePort;
    public long address;
    public int remoteKey;

    /** The RETH length; for an atomic, 8. */
    public long dmaLength;

    /** An atomic's swap or add value, or the original value in its acknowledgement. */
    public long operand;

    public long compare;

    /** The opcode's four-byte header, if any: ImmDt, IETH, AETH or FETH. */
    public int word;

    public final boolean is(int flag) {
        return (flags & flag) != 0;
    }

    /** False where the ICRC was cut off or could not be located, so that the frame may hold more than one packet. */
    public final boolean isIcrcChecked() {
        return is(ICRC_GOOD | ICRC_BAD);
    }

    public final boolean isTrusted() {
        return is(TRUSTED);
    }

    /** Trusted, and breaking no rule by itself, so that a rule about several packets may rest on it. */
    public final boolean isSound() {
        return (flags & (TRUSTED | MALFORMED)) == TRUSTED;
    }

    public final int syndrome() {
        return word >>> 24;
    }

    public final int msn() {
        return word & Psn.MASK;
    }

    public final void copyHeaders(Headers other) {
        copySighting(other);
        flags = other.flags;
        payloadLength = other.payloadLength;
        sourcePort = other.sourcePort;
        address = other.address;
        remoteKey = other.remoteKey;
        dmaLength = other.dmaLength;
        operand = other.operand;
        compare = other.compare;
        word = other.word;
    }

    public final Headers copy() {
        Headers copy = new Headers();
        copy.copyHeaders(this);
        return copy;
    }
}
