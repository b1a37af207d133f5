package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Surroundings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Runs the rules about the fabric when all connections have ended, and says how the trouble is spread. */
public final class Diagnosis {
    /** These sum up other findings, and so stand before them. */
    public static final Set<Rule> CONCLUSIONS = Collections.unmodifiableSet(EnumSet.of(
            Rule.PFC_STORM,
            Rule.INCAST,
            Rule.PACKET_TRIMMED,
            Rule.ECN_IGNORED,
            Rule.TRAFFIC_CLASS_DIFFERS,
            Rule.LATENCY_OUTLIER,
            Rule.LOSS_OUTLIER));

    private Diagnosis() {}

    /** Adds to {@code folded} the findings of single connections that one for their whole event replaces. */
    public static Fabric of(
            Hosts hosts, Pauses pauses, Surroundings surroundings, Subjects subjects, Set<Draft> folded) {
        TrimRules.check(surroundings, hosts, subjects);
        PauseRules.check(pauses, hosts, subjects);
        boolean many = hosts.list().size() > Thresholds.PEERS;
        hosts.list().forEach(new CongestionRules(hosts, subjects, folded)::check);
        LatencyRules.check(hosts, subjects);
        if (many) {
            ClassRules.check(hosts, subjects);
            LossRules.check(hosts, subjects);
        }
        List<Fabric.PauseSender> senders = new ArrayList<>();
        pauses.senders().forEach(pauser -> senders.add(pauser.describe()));
        senders.sort((one, other) -> Long.compare(other.pausedNanos(), one.pausedNanos()));
        return new Fabric(
                many ? describe(hosts) : List.of(),
                hosts.describe(pauses.senders()),
                hosts.describePairs(),
                List.copyOf(senders));
    }

    private static List<String> describe(Hosts hosts) {
        Totals all = hosts.all();
        Set<Rule> named = EnumSet.noneOf(Rule.class);
        List<Double> latencies = new ArrayList<>();
        int receivers = 0;
        for (Host host : hosts.list()) {
            named.addAll(host.named);
            receivers += host.received.marks > 0 ? 1 : 0;
            Double latency = host.received.latencyMicros();
            if (latency != null) {
                latencies.add(latency);
            }
        }
        List<String> sentences = new ArrayList<>();
        sentences.add(
                all.lost == 0
                        ? "Loss: no packet was resent."
                        : "Loss: " + Words.percent(all.lost, all.packets) + " of the packets are resends, between "
                                + LossRules.countPairs(hosts, totals -> totals.lost > 0)
                                + " of " + Words.count(LossRules.countPairs(hosts, totals -> true), "host pair") + "."
                                + (named.contains(Rule.LOSS_OUTLIER) ? "" : " No host or pair stands out."));
        if (all.marks + all.cnps > 0) {
            sentences.add(("Congestion: " + Words.percent(all.marks, all.packets)
                            + " of the packets are marked, on their way to " + receivers + " of "
                            + hosts.list().size() + " hosts, which sent " + Words.count(all.cnps, "CNP") + ". "
                            + (named.contains(Rule.INCAST)
                                    ? ""
                                    : (2 * receivers > hosts.list().size()
                                                    ? "So it lies in the fabric, and not at one receiver. "
                                                    : "")
                                            + CongestionRules.describeReaction(hosts.legs())))
                    .strip());
        }
        if (latencies.size() > 1) {
            sentences.add("Latency: the usual host answers in " + Words.duration(1000 * Totals.median(latencies))
                    + ", and the slowest in " + Words.duration(1000 * Collections.max(latencies)) + ".");
        }
        return List.copyOf(sentences);
    }
}
