package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.timing.Durations;
import io.roce4j.analyzer.internal.timing.Transfers;
import java.util.ArrayList;
import java.util.List;

/** Finds the host that puts out its data, in requests or in READ responses, far more slowly than others. */
final class PaceRules {
    /** Timestamps are not exact enough to show a smaller loss on one message. */
    private static final int LEAST_NANOS_LOST = 2000;

    /** Paces within this factor count as equal. */
    private static final double JITTER = 1.25;

    private record Sender(Host host, List<Transfers> data, Durations pace) {
        double ofEach() {
            return pace.median();
        }

        /** Its connections take turns on its link, so its own pace is this many times theirs. */
        double overlap() {
            return Bursts.overlap(host.outbound.stream().flatMap(Leg::data).toList());
        }

        double ofAll() {
            return ofEach() / overlap();
        }

        /** Of the tenth of its messages that shared its link least. */
        double atBest() {
            return pace.quantile(0.1);
        }

        /** Of its fastest busy connection; infinite without one. */
        double ofFastest() {
            return data.stream()
                    .map(Transfers::pace)
                    .filter(each -> each.count() >= Thresholds.SLOW_OPERATIONS)
                    .mapToDouble(Durations::median)
                    .min()
                    .orElse(Double.POSITIVE_INFINITY);
        }
    }

    private PaceRules() {}

    static void check(Hosts hosts, Pauses pauses, Subjects subjects) {
        List<Sender> senders = new ArrayList<>();
        for (Host host : hosts.list()) {

            List<Transfers> free = new ArrayList<>();
            for (Leg leg : host.outbound) {

                // CNPs, loss and late ACKs all make a healthy sender hold back.
                if (!leg.metCongestion()
                        && !hosts.of(leg.destination()).answersLate
                        && 8 * leg.side().resentPackets() <= leg.sent().packets()) {
                    leg.data().forEach(free::add);
                }
            }
            Durations pace = new Durations();
            free.forEach(each -> pace.addAll(each.pace()));
            if (pace.count() >= Thresholds.SLOW_OPERATIONS / 2 && !host.named.contains(Rule.LOSS_OUTLIER)) {
                senders.add(new Sender(host, free, pace));
            }
        }
        // A capture that misses much has missed pauses too.
        if (senders.size() <= Thresholds.PEERS
                || (hosts.missesMuch() && !pauses.senders().isEmpty())) {
            return;
        }
        double ofEach = Outliers.median(senders, Sender::ofEach);
        if (senders.stream().allMatch(sender -> sender.ofEach() < Thresholds.PACE_FACTOR * ofEach)) {
            return;
        }
        double ofAll = Outliers.median(senders, Sender::ofAll);
        double usualBest = Outliers.median(senders, Sender::atBest);
        double usualFastest = Math.min(usualBest, Outliers.median(senders, Sender::ofFastest));
        long paused = pauses.senders().stream()
                .mapToLong(pauser -> pauser.describe().pausedNanos())
                .max()
                .orElse(0);
        List<Sender> slow = Outliers.of(
                senders,
                sender -> sender.ofEach() >= Thresholds.PACE_FACTOR * ofEach
                        && sender.ofAll() >= factorFor(sender, hosts) * ofAll
                        && sender.atBest() >= Math.min(2 * ofAll, Thresholds.PACE_FACTOR * usualBest));
        for (Sender sender : slow) {
            long bytes = sender.data().stream().mapToLong(Transfers::pacedBytes).sum();
            double lost = (sender.ofEach() - ofEach) * (double) bytes / Transfers.PACE_BYTES;
            boolean fastElsewhere =
                    sender.ofFastest() < Math.max(sender.ofAll() / Thresholds.PACE_FACTOR, JITTER * usualFastest);
            if (lost >= LEAST_NANOS_LOST * (double) sender.pace().count()
                    && lost / sender.overlap() > 2.0 * paused
                    && !fastElsewhere) {
                Host host = sender.host();
                // Its replies leave as slowly as its data, so this explains their delay too.
                double answering =
                        1000.0 * subjects.of(host).amend(Rule.LATENCY_OUTLIER).totalOf(Ranking.TIME_LOST);
                subjects.of(host).withdraw(Rule.LATENCY_OUTLIER);
                Outliers.raise(
                                host,
                                host.outbound,
                                subjects,
                                host.outbound.get(0).sent().active(),
                                Math.max(answering, lost / sender.overlap()),
                                "%s sends its messages at %s, where the other %d hosts send theirs at about %s.",
                                host,
                                rate(sender.ofEach()),
                                senders.size() - slow.size(),
                                rate(ofEach))
                        .cause(
                                Cause.SLOW_SENDER,
                                "The pace is that of the packets within each message, on connections with no CNPs.")
                        .blame(host.address);
            }
        }
    }

    /** What the capture lacks, and what was resent, shares a host's link unseen. */
    private static double factorFor(Sender sender, Hosts hosts) {
        boolean seesAll = hosts.seesBothWays() && sender.host().received.retries == 0;
        return Thresholds.PACE_FACTOR * (seesAll || sender.host().outbound.size() == 1 ? 1 : 1.5);
    }

    private static String rate(double pace) {
        return Words.rate(Math.round(8e9 * Transfers.PACE_BYTES / pace));
    }
}
