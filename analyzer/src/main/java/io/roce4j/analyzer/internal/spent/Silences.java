package io.roce4j.analyzer.internal.spent;

/**
 * The idle spells that are long enough to be timeouts. A last request that is lost before the capture point shows only
 * as its resend, which looks like work that was posted late. Only the length of the silence tells them apart.
 */
final class Silences {
    /** An ACK timeout is 4.096 us times a power of two, and so a power of two in nanoseconds. This is code 10. */
    private static final long SHORTEST_TIMEOUT = 1L << 22;

    private long nanos;
    private long timeoutNanos;

    /** Takes the time from a requester's last data to its next request, with nothing outstanding. */
    void add(long silence) {
        // The timer may have started a round trip earlier, or some think time later.
        long timeout = Long.highestOneBit(silence + silence / 256);
        if (timeout >= SHORTEST_TIMEOUT) {
            nanos += silence;
            timeoutNanos += silence - timeout <= timeout / 128 ? silence : 0;
        }
    }

    long nanos() {
        return nanos;
    }

    /** The time in silences as long as a timeout, or 0 if chance explains them. */
    long timeoutNanos() {
        return timeoutNanos >= nanos / 2 ? timeoutNanos : 0;
    }
}
