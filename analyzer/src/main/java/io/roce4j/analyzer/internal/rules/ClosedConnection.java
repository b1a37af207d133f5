package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is left of a connection when it ends.
 *
 * @param connection null for the flows to QP 1, which are no connection
 * @param a the side that spoke first
 * @param unheard it waited for a reply that the capture does not show, and is not known to have failed
 * @param gaps how often its requests skip PSNs that the capture lacks
 * @param missingPackets those PSNs, less the READ responses that were seen for them
 */
public record ClosedConnection(
        @Nullable Connection connection,
        List<Draft> findings,
        Half a,
        Half b,
        boolean unheard,
        long gaps,
        long missingPackets) {

    /** One host's part. */
    public record Half(Address host, Counts counts) {}

    /** What one side sent. Without packets, the first frame is the largest number. */
    public record Counts(
            long packets,
            long resent,
            long ecnMarked,
            long cnps,
            long readResponses,
            long firstFrame,
            long firstTime,
            long lastFrame,
            long lastTime) {
        static final Counts NONE = new Counts(0, 0, 0, 0, 0, Long.MAX_VALUE, 0, 0, 0);
    }
}
