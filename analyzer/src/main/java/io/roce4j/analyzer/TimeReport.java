package io.roce4j.analyzer;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the time of a capture went. The constructors are not API.
 *
 * @param limit what set the pace: "network", "receiver", "host", "sender", "peer", "program" or "unknown"
 * @param answer to "is it the network?", in words
 * @param split over all requesters; null without a clock or without requests
 * @param timeline equal intervals, from the first packet to the last operation
 */
public record TimeReport(
        String limit, String answer, @Nullable TimeSplit split, List<Interval> timeline) {

    /**
     * The work of all connections in one interval.
     *
     * @param startNanos since the capture's start
     * @param goodputBitsPerSecond the payload of the operations that succeeded, spread over the time that each took
     * @param outstanding the mean number of operations under way
     */
    public record Interval(long startNanos, long durationNanos, long goodputBitsPerSecond, double outstanding) {}
}
