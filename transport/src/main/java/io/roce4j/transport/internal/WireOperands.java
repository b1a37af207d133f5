package io.roce4j.transport.internal;

import java.nio.ByteOrder;

/** How the operands of FLUSH and ATOMIC WRITE travel, for requester and responder alike. */
public final class WireOperands {
    /** The FETH's placement bit for global visibility. */
    public static final int FLUSH_GLOBAL = 1;
    /** The FETH's placement bit for persistence. */
    public static final int FLUSH_PERSISTENT = 2;
    /** The FETH's selectivity for the RETH's range. */
    public static final int FLUSH_RANGE = 0;
    /** The FETH's selectivity for a whole region. */
    public static final int FLUSH_WHOLE_REGION = 1;

    private WireOperands() {}

    /** Converts between big-endian and this machine's order, in which an ATOMIC WRITE carries its bytes. */
    public static long swapForAtomicWrite(long value) {
        return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? value : Long.reverseBytes(value);
    }
}
