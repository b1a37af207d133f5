package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.rules.Sent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a connection that has ended.
 *
 * @param back what came the other way
 * @param whole the capture shows no gap in the connection's requests
 */
record Leg(
        int connection,
        Connection.Side side,
        Sent sent,
        Sent back,
        boolean whole,
        boolean surelyPaired,
        List<Draft> findings) {
    Address source() {
        return sent.host();
    }

    Address destination() {
        return back.host();
    }

    boolean has(Rule rule) {
        return findings.stream().anyMatch(finding -> finding.rule() == rule);
    }

    /** What the retries of its connection cost, if it made any of them. */
    long retryMicros() {
        long micros = 0;
        for (int i = 0; sent.retries() > 0 && i < findings.size(); i++) {
            micros += findings.get(i).rule() == Rule.RETRANSMISSION
                    ? findings.get(i).totalOf("timeLostMicros")
                    : 0;
        }
        return micros;
    }

    /** A bit for each priority that a switch may give it: its tag's, and by the usual default the top of its DSCP. */
    int priorities() {
        Connection.TrafficClass travels = side.trafficClass();
        if (travels == null) {
            return 0;
        }
        Integer tagged = travels.priority();
        return (1 << (travels.dscp() >> 3)) | (tagged == null ? 0 : 1 << tagged);
    }

    /** The median of its most frequent kind of operation. */
    @Nullable
    Double latencyMicros() {
        Connection.Latency usual = null;
        long most = 0;
        for (Connection.Operations operations : side.operations()) {
            if (operations.latencyMicros() != null && operations.completed() > most) {
                most = operations.completed();
                usual = operations.latencyMicros();
            }
        }
        return usual == null ? null : usual.p50();
    }
}
