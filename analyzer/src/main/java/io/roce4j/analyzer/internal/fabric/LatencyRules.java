package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the host that answers far more slowly than others, or else the connection that is slower than others to its host. */
final class LatencyRules {
    private record Sample(Leg leg, double micros) {}

    private LatencyRules() {}

    static void check(Hosts hosts, Subjects subjects) {
        Map<Integer, Map<Host, List<Sample>>> byLike = new LinkedHashMap<>();
        Map<Integer, String> kinds = new HashMap<>();
        for (Host host : hosts.list()) {
            for (Leg leg : host.inbound) {
                for (Connection.Operations work : leg.side().operations()) {
                    Connection.Latency latency = work.latencyMicros();
                    if (latency != null && isTelling(leg, work.completed(), latency.p50())) {
                        int like = 64 * work.kind().hashCode() + sizeClass(work.meanSize());
                        kinds.put(like, work.kind());
                        byLike.computeIfAbsent(like, unused -> new LinkedHashMap<>())
                                .computeIfAbsent(host, unused -> new ArrayList<>())
                                .add(new Sample(leg, latency.p50()));
                    }
                }
            }
        }
        byLike.forEach((like, byHost) -> compare(kinds.getOrDefault(like, ""), byHost, subjects));
    }

    /** A guessed peer gives guessed times, retries have a finding of their own, and one stall can hold up a whole burst. */
    private static boolean isTelling(Leg leg, long completed, double micros) {
        boolean disturbed = !leg.whole()
                || leg.side().resentPackets() > 0
                || leg.findings().stream().anyMatch(finding -> finding.rule() == Rule.REORDERED);
        return completed >= (disturbed ? 8L : 1L) * Thresholds.SLOW_OPERATIONS
                && leg.surelyPaired()
                && 16 * leg.side().resentPackets() < completed
                && leg.sent().active().nanos() >= 4000 * micros;
    }

    /** Sizes within a factor of four are alike, and so are all that fit a small packet. */
    private static int sizeClass(long bytes) {
        return Long.numberOfLeadingZeros(bytes | 1023) / 2;
    }

    /** Each host counts once, since the one beside the capture point has many connections and seems fast on all. */
    private static void compare(String kind, Map<Host, List<Sample>> byHost, Subjects subjects) {
        List<Sample> ofHosts = new ArrayList<>();
        byHost.values().forEach(samples -> ofHosts.add(median(samples)));
        List<Sample> slowHosts = outliers(ofHosts);
        double usual = median(ofHosts).micros();
        byHost.forEach((host, samples) -> {
            if (host.named.contains(Rule.LATENCY_OUTLIER)) {
                return;
            }
            Sample middle = median(samples);
            List<Sample> slow = outliers(samples);

            if (slowHosts.stream().anyMatch(sample -> sample.leg().destination().equals(host.address))) {
                host.named.add(Rule.LATENCY_OUTLIER);
                describe(
                        subjects.of(host)
                                .raise(
                                        Rule.LATENCY_OUTLIER,
                                        middle.leg().back().active().frame(),
                                        "%s answers %ss in %s, where the other %d hosts take about %s.",
                                        host,
                                        kind,
                                        words(middle.micros()),
                                        ofHosts.size() - slowHosts.size(),
                                        words(usual)),
                        host,
                        middle,
                        usual);
            } else if (!slow.isEmpty()) {
                Sample slowest = slow.get(slow.size() - 1);
                host.named.add(Rule.LATENCY_OUTLIER);
                describe(
                                subjects.of(host)
                                        .raise(
                                                Rule.LATENCY_OUTLIER,
                                                slowest.leg().sent().active().frame(),
                                                "The %ss from %s to %s on connection #%d take %s, where those on other connections to that host take about %s.",
                                                kind,
                                                slowest.leg().side().label(),
                                                host,
                                                slowest.leg().connection(),
                                                words(slowest.micros()),
                                                words(middle.micros())),
                                host,
                                slowest,
                                middle.micros())
                        .times(slow.size());
            }
        });
    }

    private static Draft describe(Draft finding, Host host, Sample slow, double usual) {
        return finding.detail("host", host.address.toString())
                .detail("latencyMicros", slow.micros())
                .detail("usualMicros", usual);
    }

    /** The slowest last; none if they are too many to be exceptions. */
    private static List<Sample> outliers(List<Sample> samples) {
        double usual = median(samples).micros();
        List<Sample> slow = new ArrayList<>(samples);
        slow.removeIf(
                sample -> sample.micros() < Math.max(Thresholds.SLOW_FACTOR * usual, usual + Thresholds.SLOW_MICROS));
        return samples.size() - slow.size() >= Thresholds.PEERS * slow.size() ? slow : new ArrayList<>();
    }

    /** This sorts them. */
    private static Sample median(List<Sample> samples) {
        samples.sort((one, other) -> Double.compare(one.micros(), other.micros()));
        return samples.get(samples.size() / 2);
    }

    private static String words(double micros) {
        return Words.duration(micros * 1000);
    }
}
