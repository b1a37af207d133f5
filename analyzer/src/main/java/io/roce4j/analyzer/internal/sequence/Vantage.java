package io.roce4j.analyzer.internal.sequence;

/** What must be allowed for in any capture. */
public final class Vantage {
    public static final long MILLISECOND = 1_000_000;

    /**
     * How far the two directions may be recorded out of order. A ConnectX sniffer was seen to record an ACK 29
     * microseconds before its request.
     */
    public static final long SKEW = MILLISECOND;

    /** PSNs further apart than this belong to different lives of a QP; nearer ones may have been missed. */
    public static final int FAR = 1 << 16;

    private Vantage() {}
}
