package io.roce4j.analyzer.internal.findings;

import java.util.Arrays;

/**
 * When the latest frames were captured, so that a rule need only name its frame. One that may name a frame from long
 * ago gives the time with {@link Draft#at}.
 */
public final class FrameTimes {
    static final long UNKNOWN = 0;

    private static final int KEPT = 1 << 16;

    private long[] times = new long[1024];
    private long latest;

    /** Frames come in order, and before any rule sees them. */
    public void note(long frame, long time) {
        if (frame >= times.length && times.length < KEPT) {
            times = Arrays.copyOf(times, KEPT);
        }
        times[(int) frame & (times.length - 1)] = time;
        latest = frame;
    }

    long of(long frame) {
        return frame > latest || latest - frame >= KEPT ? UNKNOWN : times[(int) frame & (times.length - 1)];
    }
}
