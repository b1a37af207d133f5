package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.analyzer.internal.timing.Transfers;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a connection that has ended.
 *
 * @param back what came the other way
 * @param whole the capture shows no gap in the connection's requests
 * @param findings those of the whole connection
 */
record Leg(Connection of, Connection.Side side, Sent sent, Sent back, boolean whole, List<Draft> findings) {
    int connection() {
        return of.id();
    }

    Address source() {
        return sent.host();
    }

    Address destination() {
        return back.host();
    }

    boolean surelyPaired() {
        return !of.pairing().equals(Ending.Basis.AMBIGUOUS.id());
    }

    boolean hasRequests() {
        return !side.operations().isEmpty();
    }

    /** What its source sends: the data of its own requests, and of the peer's READs. */
    Stream<Transfers> data() {
        LatencySplit.Reads reads = back.split().reads();
        return reads == null
                ? Stream.of(sent.split().written())
                : Stream.of(sent.split().written(), reads.data());
    }

    /** Its first UDP source port, or -1. */
    int port() {
        Connection.TrafficClass travels = side.trafficClass();
        return travels == null || travels.sourcePorts().isEmpty()
                ? -1
                : travels.sourcePorts().get(0);
    }

    /** That of its VLAN tag, or -1. Which priority a switch gives to a DSCP does not show on the wire. */
    int priority() {
        return sent.link().vlan() < 0 ? -1 : sent.link().priority();
    }

    boolean isBridged() {
        return back.packets() > 0 && !sent.link().routed() && !back.link().routed();
    }

    boolean wasAnswered() {
        return back.packets() > 0 && side.operations().stream().anyMatch(work -> work.completed() > 0);
    }

    boolean metCongestion() {
        return sent.ecnMarked() + sent.cnps() + back.ecnMarked() + back.cnps() > 0;
    }

    @Nullable
    Draft finding(Rule rule) {
        for (Draft finding : findings) {
            if (finding.rule() == rule) {
                return finding;
            }
        }
        return null;
    }

    boolean hasCulprits() {
        for (Draft finding : findings) {
            if (finding.hasCulprits()) {
                return true;
            }
        }
        return false;
    }

    boolean has(Rule rule) {
        return finding(rule) != null;
    }

    /** The finding that its own requests got no reply, or still wait for one. */
    @Nullable
    Draft silence() {
        for (Draft finding : findings) {
            if ((finding.rule() == Rule.UNANSWERED || finding.rule() == Rule.STILL_WAITING)
                    && source().toString().equals(finding.detailOf("requester"))) {
                return finding;
            }
        }
        return null;
    }

    /** Its share of what the retries of its connection cost. */
    long retryMicros() {
        Draft finding = finding(Rule.RETRANSMISSION);
        return finding == null || sent.retries() == 0
                ? 0
                : 1 + finding.totalOf(Ranking.TIME_LOST) * sent.retries() / (sent.retries() + back.retries());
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

    /** Has a finding about hosts or links name the connections of some legs. */
    static Draft name(Draft finding, Stream<Leg> legs) {
        return finding.detail(
                "connectionIds", legs.map(Leg::connection).distinct().sorted().toList());
    }
}
