package io.roce4j.codec;

/** The service that the top three bits of an opcode select. */
public enum Transport {
    RC,
    UC,
    RD,
    UD,
    CNP,
    XRC,
    RESERVED,
    VENDOR;

    private static final Transport[] BY_TOP_BITS = values();

    static Transport ofOpcode(int opcode) {
        return BY_TOP_BITS[opcode >>> 5];
    }

    int firstOpcode() {
        return ordinal() << 5;
    }
}
