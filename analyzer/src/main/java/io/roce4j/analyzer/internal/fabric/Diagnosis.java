package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Surroundings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the rules about the fabric when all connections have ended, and says how the trouble is spread. */
public final class Diagnosis {
    private Diagnosis() {}

    /** Adds to {@code folded} the findings of single connections that one for their whole event replaces. */
    public static Fabric of(
            Hosts hosts,
            Pauses pauses,
            Surroundings surroundings,
            Collection<Surroundings.Trimmed> trimmed,
            @Nullable CommandReport commands,
            Subjects subjects,
            Set<Draft> folded) {
        // Each of these leaves alone what an earlier one has explained.
        Refutations.apply(hosts, surroundings);
        DeliveryRules.check(hosts, surroundings, commands, subjects);
        PauseRules.check(pauses, hosts, subjects);
        new OutageRules(hosts, surroundings, subjects, folded).check();
        TrimRules.check(trimmed, hosts, subjects);
        hosts.list().forEach(new CongestionRules(hosts, subjects, folded)::check);
        new LossRules(hosts, subjects).check(pauses);
        new ResponderRules(hosts, pauses, subjects).check();
        PaceRules.check(hosts, pauses, subjects);
        StragglerRules.check(hosts, pauses, subjects);
        ThroughputRules.check(hosts, subjects);
        boolean many = hosts.list().size() > Thresholds.PEERS;
        if (many) {
            ClassRules.check(hosts, subjects);
        }
        List<Fabric.PauseSender> senders = new ArrayList<>();
        pauses.senders().forEach(pauser -> senders.add(pauser.describe()));
        senders.sort((one, other) -> Long.compare(other.pausedNanos(), one.pausedNanos()));
        return new Fabric(
                many ? describe(hosts, subjects) : List.of(),
                hosts.describe(pauses.senders()),
                hosts.describePairs(),
                List.copyOf(senders));
    }

    private static List<String> describe(Hosts hosts, Subjects subjects) {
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
                                + hosts.countPairs(totals -> totals.lost > 0)
                                + " of " + Words.count(hosts.countPairs(totals -> true), "host pair") + "."
                                + (!named.contains(Rule.LOSS_OUTLIER) && !blamesAny(hosts, subjects)
                                        ? " No host or pair stands out."
                                        : ""));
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
            sentences.add("Latency: the median operation to the usual host takes "
                    + Words.duration(1000 * Totals.median(latencies))
                    + ", and to the slowest " + Words.duration(1000 * Collections.max(latencies))
                    + ". The longest of all took "
                    + Words.duration(1000 * hosts.longestMicros()) + ".");
        }
        return List.copyOf(sentences);
    }

    private static boolean blamesAny(Hosts hosts, Subjects subjects) {
        return subjects.all().stream().anyMatch(Draft::hasCulprits)
                || hosts.legs().stream().anyMatch(Leg::hasCulprits);
    }
}
