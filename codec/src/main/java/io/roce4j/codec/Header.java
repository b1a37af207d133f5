package io.roce4j.codec;

/** The headers that may follow the BTH, in the order in which they stand on the wire. */
public enum Header {
    RDETH(4),
    DETH(8),
    XRCETH(4),
    FETH(4),
    RETH(16),
    ATOMIC_ETH(28),
    AETH(4),
    ATOMIC_ACK_ETH(8),
    IMM_DT(4),
    IETH(4),
    /** The reserved bytes of a congestion notification. */
    CNP(16);

    private final int length;

    Header(int length) {
        this.length = length;
    }

    /** The size in bytes. */
    public int length() {
        return length;
    }
}
