package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Finds the pair of hosts, or else the host, that has most of the loss. */
final class LossRules {
    private static final Totals NONE = new Totals();

    private LossRules() {}

    static void check(Hosts hosts, Subjects subjects) {
        Totals all = hosts.all();
        int pairs = countPairs(hosts, totals -> true);
        for (Host host : hosts.list()) {
            for (Map.Entry<Host, Totals> route : host.sentTo.entrySet()) {
                Host other = route.getKey();
                Totals back = other == host ? NONE : other.sentTo.getOrDefault(host, NONE);
                Totals there = route.getValue();
                if (there.retries >= back.retries
                        && there.retries + back.retries >= 0.9 * all.retries
                        && standsOut(there, back, all, pairs - 1)) {
                    report(List.of(host, other), "Between " + host + " and " + other, there, back, hosts, subjects);
                    return;
                }
            }
        }
        Host worst = null;
        for (Host host : hosts.list()) {
            if (standsOut(host.sent, host.received, all, pairs - host.sentTo.size())
                    && (worst == null || retries(host) > retries(worst))) {
                worst = host;
            }
        }
        if (worst != null) {
            report(List.of(worst), "To and from " + worst, worst.sent, worst.received, hosts, subjects);
        }
    }

    /** Pairs of hosts, whichever way, that have a direction which passes a test. */
    static int countPairs(Hosts hosts, Predicate<Totals> test) {
        int count = 0;
        for (Host host : hosts.list()) {
            for (Map.Entry<Host, Totals> route : host.sentTo.entrySet()) {
                Totals back = route.getKey().sentTo.get(host);
                boolean countedBack = back != null && test.test(back) && back.firstFrame < route.getValue().firstFrame;
                count += test.test(route.getValue()) && !countedBack ? 1 : 0;
            }
        }
        return count;
    }

    private static long retries(Host host) {
        return host.sent.retries + host.received.retries;
    }

    private static boolean standsOut(Totals there, Totals back, Totals all, int otherPairs) {
        long retries = there.retries + back.retries;
        long packets = there.packets + back.packets;
        // With half a retry more, others that sent too little to lose anything do not count as clean.
        return otherPairs >= Thresholds.PEERS
                && retries >= Thresholds.LOSSY_RETRIES
                && 2 * retries > all.retries
                && (double) retries * (all.packets - packets)
                        >= Thresholds.LOSSY_FACTOR * (all.retries - retries + 0.5) * packets;
    }

    private static void report(
            List<Host> named, String where, Totals there, Totals back, Hosts hosts, Subjects subjects) {
        named.forEach(host -> host.named.add(Rule.LOSS_OUTLIER));
        long frame = hosts.legs().stream()
                .filter(leg -> named.stream()
                        .allMatch(host -> host.address.equals(leg.source()) || host.address.equals(leg.destination())))
                .flatMap(leg -> leg.findings().stream())
                .filter(finding -> finding.rule() == Rule.RETRANSMISSION)
                .mapToLong(Draft::frame)
                .min()
                .orElse(Math.min(there.firstFrame, back.firstFrame));
        long packets = there.packets + back.packets;
        subjects.capture()
                .raise(
                        Rule.LOSS_OUTLIER,
                        frame,
                        "%s are %d of the capture's %d retries, and only %s of its packets.",
                        where,
                        there.retries + back.retries,
                        hosts.all().retries,
                        Words.percent(packets, hosts.all().packets))
                .detail(
                        "hosts",
                        named.stream().map(host -> host.address.toString()).toList());
    }
}
