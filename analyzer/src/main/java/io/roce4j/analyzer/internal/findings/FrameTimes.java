package io.roce4j.analyzer.internal.findings;

import java.util.Arrays;

/**
 * When the latest frames were captured, so that a rule need only name its frame. One that may name a frame from long
 * ago gives the time with {@link Draft#at}.
 */
public final class FrameTimes {
    static final long UNKNOWN = 0;

    /** Pairing runs ahead of the rules by far less than half of this. */
    private static final int KEPT = 1 << 17;

    private volatile long[] times = new long[1024];

    /** Frames come in order, and before any rule sees them. */
    public void note(long frame, long time) {
        long[] ring = times;
        if (frame >= ring.length && ring.length < KEPT) {
            ring = Arrays.copyOf(ring, KEPT);
            times = ring;
        }
        ring[(int) frame & (ring.length - 1)] = time;
    }

    long of(long frame, long atHand) {
        long[] ring = times;
        return frame > atHand || atHand - frame >= KEPT / 2 ? UNKNOWN : ring[(int) frame & (ring.length - 1)];
    }
}
