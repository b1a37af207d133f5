package io.roce4j.codec;

/** Arithmetic on packet sequence numbers, and on MSNs, which wrap alike at 2^24. */
public final class Psn {
    public static final int MASK = 0xFFFFFF;

    /** Half the number space: the most PSNs that may be outstanding. */
    public static final int WINDOW = 1 << 23;

    private Psn() {}

    /** The number {@code count} places after {@code psn}, or before it if negative. */
    public static int add(int psn, int count) {
        return (psn + count) & MASK;
    }

    /** How far {@code to} is ahead of {@code from}: from -2^23 (behind) to 2^23 - 1. */
    public static int distance(int from, int to) {
        return ((to - from) << 8) >> 8;
    }
}
