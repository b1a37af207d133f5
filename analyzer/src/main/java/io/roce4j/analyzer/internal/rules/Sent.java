package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.timing.LatencySplit;

/**
 * What one side of a connection sent.
 *
 * @param bytes payload, resends included
 * @param retries how often it went back after loss
 * @param bouts those retries, less the ones for a packet that was under way at the one before
 * @param lost the packets of those retries
 * @param active from its first packet to its last
 * @param marking from its first marked packet to its last
 * @param losses what set off its retries
 * @param silence the longest time between two of its packets
 */
public record Sent(
        Address host,
        LinkData link,
        long packets,
        long bytes,
        long retries,
        long bouts,
        long lost,
        long ecnMarked,
        long cnps,
        Span active,
        Span marking,
        Span silence,
        Losses losses,
        LatencySplit split) {
    /** A stretch of the capture's time, and the frame with which it begins. */
    public record Span(long frame, long from, long to) {
        static final Span NEVER = new Span(Long.MAX_VALUE, 0, 0);

        public long nanos() {
            return to - from;
        }
    }

    static Sent nothingFrom(Address host) {
        return new Sent(
                host,
                LinkData.UNKNOWN,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                Span.NEVER,
                Span.NEVER,
                Span.NEVER,
                Losses.NONE,
                LatencySplit.NONE);
    }
}
