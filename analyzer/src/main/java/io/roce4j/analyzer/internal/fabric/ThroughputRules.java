package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import java.util.ArrayList;
import java.util.List;

/** Notes what limits a rate though nothing is lost or late. A benchmark may do either on purpose. */
final class ThroughputRules {
    private static final int QPS = 4;
    private static final int BUSY_BYTES = 1 << 18;
    private static final int READS = 32;

    private ThroughputRules() {}

    static void check(Hosts hosts, Subjects subjects) {
        for (Host host : hosts.list()) {
            for (List<Leg> legs : host.inboundFrom.values()) {
                if (legs.size() >= QPS && host.received.bytes >= (long) QPS * BUSY_BYTES) {
                    checkPorts(legs, subjects.capture());
                }
            }
            host.inbound.forEach(leg -> checkReads(leg, subjects.capture()));
        }
    }

    private static void checkPorts(List<Leg> legs, Findings findings) {
        List<Leg> busy = new ArrayList<>(legs);
        busy.removeIf(leg -> leg.sent().bytes() < BUSY_BYTES);
        if (busy.size() < QPS) {
            return;
        }
        Leg first = busy.get(0);
        long lastStart =
                busy.stream().mapToLong(leg -> leg.sent().active().from()).max().orElseThrow();
        if (first.port() >= 0
                && busy.stream()
                                .filter(leg -> leg.sent().active().to() >= lastStart)
                                .count()
                        >= QPS
                && busy.stream()
                        .map(leg -> leg.side().trafficClass())
                        .allMatch(travels ->
                                travels != null && travels.sourcePorts().equals(List.of(first.port())))) {
            findings.raise(
                            Rule.ONE_SOURCE_PORT,
                            first.sent().active().frame(),
                            "All %d busy QPs from %s to %s use the same source port, %d, so ECMP or a bond gives them one path.",
                            busy.size(),
                            first.source(),
                            first.destination(),
                            first.port())
                    .at(first.sent().active().from());
        }
    }

    private static void checkReads(Leg leg, Findings findings) {
        LatencySplit.Reads reads = leg.sent().split().reads();
        // A target that READs for one command after another has a reason to wait.
        if (reads != null
                && reads.overlapping() == 0
                && reads.inTurn() >= Math.max(READS, 0.8 * (double) leg.sent().packets())
                && reads.idleNanos() >= reads.busyNanos()) {
            findings.raise(
                            Rule.ONE_READ_AT_A_TIME,
                            leg.sent().active().frame(),
                            "On connection #%d, %s never has more than one READ outstanding, and no data comes for %s of the time.",
                            leg.connection(),
                            leg.source(),
                            Words.percent(reads.idleNanos(), reads.idleNanos() + reads.busyNanos()))
                    .at(leg.sent().active().from());
        }
    }
}
