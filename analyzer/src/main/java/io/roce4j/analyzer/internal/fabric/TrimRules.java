package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Surroundings;
import java.util.Collection;
import java.util.List;

/** Tells the packets that a switch trimmed from those of a sender that gets its lengths wrong. */
final class TrimRules {
    private TrimRules() {}

    static void check(Collection<Surroundings.Trimmed> trimmed, Hosts hosts, Subjects subjects) {
        for (Surroundings.Trimmed cut : trimmed) {
            List<Leg> legs = hosts.between(cut.source(), cut.destination());
            long whole = legs.stream()
                    .filter(leg -> leg.sent().bytes() > 0)
                    .mapToLong(leg -> leg.sent().packets())
                    .sum();
            // A switch gives what it has trimmed a class of its own, to send it ahead of the full queue.
            boolean reclassed = legs.stream()
                    .map(leg -> leg.side().trafficClass())
                    .anyMatch(travels -> travels != null && travels.dscp() != cut.dscp());
            Findings findings = subjects.of(cut);
            if (!reclassed && (whole <= cut.count() || legs.stream().anyMatch(leg -> leg.has(Rule.UNANSWERED)))) {
                findings.raise(
                                Rule.LENGTH_MISMATCH,
                                cut.frame(),
                                "The UDP length of %s is far above what its IP length leaves.",
                                cut.source())
                        .at(cut.time())
                        .times(cut.count())
                        .blame(cut.source());
                continue;
            }
            Draft finding = findings.raise(
                            Rule.PACKET_TRIMMED,
                            cut.frame(),
                            "A switch with a full queue trimmed %s from %s to %s.",
                            Words.count(cut.count(), "packet"),
                            cut.source(),
                            cut.destination())
                    .at(cut.time())
                    .times(cut.count());
            Leg.name(finding, legs.stream());
            legs.forEach(leg -> finding.total(Ranking.TIME_LOST, leg.retryMicros()));
        }
    }
}
