package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.internal.findings.Draft;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is left of a connection when it ends.
 *
 * @param connection null for the flows to QP 1, which are no connection
 * @param a what the side that spoke first sent
 * @param unheard it waited for a reply that the capture does not show, and is not known to have failed
 * @param gaps how often its requests skip PSNs that the capture lacks
 * @param missingPackets those PSNs, less the READ responses that were seen for them
 */
public record ClosedConnection(
        @Nullable Connection connection,
        List<Draft> findings,
        Sent a,
        Sent b,
        boolean unheard,
        long gaps,
        long missingPackets) {
    ClosedConnection with(List<Draft> otherFindings) {
        return new ClosedConnection(connection, otherFindings, a, b, unheard, gaps, missingPackets);
    }
}
