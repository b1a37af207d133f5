package io.roce4j.analyzer.internal.track;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;

/** What a {@link Lane} asks of an opcode, in one byte: a single read from memory, where {@link Opcode} takes two. */
final class Traits {
    static final int SEND = Kind.SEND.ordinal();
    static final int WRITE = Kind.WRITE.ordinal();

    /** The later kinds of request need a response of their own too. */
    static final int READ = Kind.READ.ordinal();

    static final int ACKNOWLEDGE = Kind.ACKNOWLEDGE.ordinal();

    private static final int KIND = 0xF;
    private static final int STARTS = 1 << 4;
    private static final int ENDS = 1 << 5;
    private static final int INVALIDATES = 1 << 6;
    private static final byte[] BY_CODE = new byte[256];

    static {
        for (int code = 0; code < BY_CODE.length; code++) {
            Opcode opcode = Opcode.of(code);
            BY_CODE[code] = (byte) (opcode.kind().ordinal()
                    | (opcode.position().starts() ? STARTS : 0)
                    | (opcode.position().ends() ? ENDS : 0)
                    | (opcode.has(Header.IETH) ? INVALIDATES : 0));
        }
    }

    private Traits() {}

    static int of(int code) {
        return BY_CODE[code & 0xFF];
    }

    static int kind(int traits) {
        return traits & KIND;
    }

    static boolean starts(int traits) {
        return (traits & STARTS) != 0;
    }

    static boolean ends(int traits) {
        return (traits & ENDS) != 0;
    }

    static boolean isMiddle(int traits) {
        return (traits & (STARTS | ENDS)) == 0;
    }

    static boolean invalidates(int traits) {
        return (traits & INVALIDATES) != 0;
    }
}
