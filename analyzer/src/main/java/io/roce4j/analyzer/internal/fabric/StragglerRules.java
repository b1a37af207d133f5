package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.timing.Transfers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Finds the host that the others wait for in step after step of a collective. */
final class StragglerRules {
    private static final int REFERENCES = 3;

    /** A rank starts all its connections together, so a few show when. */
    private static final int LEGS_OF_A_RANK = 4;

    /** Longer paths and a sniffer's skew explain this much. */
    private static final long LEAST_LAG = 1500 * Thresholds.SLOW_MICROS;

    /** A start counts as late beyond this many times the others' usual scatter. */
    private static final int SCATTERS = 5;

    /** A shorter path or a sniffer's skew can make a host seem this early. */
    private static final long EARLY_NANOS = 100_000;

    /** A host with its bursts, and the legs that carry them. */
    private record Rank(Host host, List<Leg> legs, List<Transfers.Burst> bursts) {
        /** The index of the last burst that starts at or before a time, or -1. */
        int before(long time) {
            int found = Collections.binarySearch(
                    bursts, new Transfers.Burst(time, time), Comparator.comparingLong(Transfers.Burst::from));
            return found >= 0 ? found : -found - 2;
        }

        long firstStart() {
            return legs.stream()
                    .mapToLong(leg -> leg.sent().split().written().start())
                    .min()
                    .orElseThrow();
        }

        long lastStart() {
            return bursts.get(bursts.size() - 1).from();
        }

        Transfers.Burst nearest(long time) {
            int before = before(time);
            Transfers.Burst earlier = bursts.get(Math.max(0, before));
            Transfers.Burst later = bursts.get(Math.min(bursts.size() - 1, before + 1));
            return time - earlier.from() <= later.from() - time ? earlier : later;
        }
    }

    /** When most ranks start, and how far from that they usually do. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Steps(long[] starts, double scatter) {}

    private StragglerRules() {}

    static void check(Hosts hosts, Pauses pauses, Subjects subjects) {
        // The ranks of one collective send messages of one size, which is often a power of two.
        Map<Integer, Map<Host, List<Leg>>> bySize = new TreeMap<>();
        for (Leg leg : hosts.legs()) {
            Transfers written = leg.sent().split().written();
            // A client that asks for much more than it sends waits for its server, and not for a step.
            if (written.burstCount() >= Thresholds.LATE_STEPS
                    && leg.back().split().written().largestSize() <= 4 * Math.max(1, written.largestSize())) {
                bySize.computeIfAbsent(
                                Long.numberOfLeadingZeros(written.largestSize() * 10 / 7),
                                unused -> new LinkedHashMap<>())
                        .computeIfAbsent(hosts.of(leg.source()), unused -> new ArrayList<>())
                        .add(leg);
            }
        }
        for (Map<Host, List<Leg>> senders : bySize.values()) {
            List<Rank> ranks = senders.size() > Thresholds.PEERS ? ranksOf(senders) : List.of();
            if (ranks.size() > Thresholds.PEERS) {
                checkBarrier(ranks, hosts, pauses.longestHold(), subjects);
            }
        }
    }

    /** A server has many more connections than its clients, and is no rank beside them. */
    private static List<Rank> ranksOf(Map<Host, List<Leg>> senders) {
        double usualLegs = Outliers.median(senders.values(), List::size);
        Map<Host, List<Transfers>> data = new LinkedHashMap<>();
        senders.forEach((host, legs) -> {
            if (legs.size() <= 2 * usualLegs) {
                data.put(
                        host,
                        legs.stream()
                                .limit(LEGS_OF_A_RANK)
                                .map(leg -> leg.sent().split().written())
                                .toList());
            }
        });
        long from = data.values().stream()
                .map(Bursts::rememberedFrom)
                .sorted()
                .toList()
                .get(3 * (data.size() - 1) / 4);
        List<Rank> ranks = new ArrayList<>();
        data.forEach((host, transfers) -> {
            List<Transfers.Burst> bursts = Bursts.join(Bursts.of(transfers, from), LEAST_LAG);
            if (bursts.size() >= Thresholds.LATE_STEPS) {
                ranks.add(new Rank(host, senders.getOrDefault(host, List.of()), bursts));
            }
        });
        return ranks;
    }

    /** Where all wait for all, they start each step together, but for the late one. */
    private static void checkBarrier(List<Rank> ranks, Hosts hosts, long longestPause, Subjects subjects) {
        Steps steps = IntStream.range(0, REFERENCES)
                .mapToObj(i -> stepsOf(ranks, ranks.get(i * ranks.size() / REFERENCES)))
                .min(Comparator.comparingDouble(Steps::scatter))
                .orElseThrow();
        // Hosts that each go at their own pace have no steps, though one of them can always be taken for their beat.
        if (steps.starts().length
                < Math.max(
                        Thresholds.LATE_STEPS,
                        Outliers.median(ranks, rank -> rank.bursts().size()) * 2 / 3)) {
            return;
        }
        List<Rank> late =
                Outliers.of(ranks, rank -> lagOf(rank, steps) > 1.5 * longestPause && !mayBeEarly(rank, ranks, steps));
        for (Rank rank : late) {
            double lag = lagOf(rank, steps);
            // Hosts that take turns have no common start.
            long apart = ranks.stream()
                    .filter(other -> 3 * offsetOf(other, steps.starts()) > lag
                            && late.stream().noneMatch(each -> each.host() == other.host()))
                    .count();
            // In a ring, a host that gets its data late passes it on late.
            List<Rank> sources = ranks.stream()
                    .filter(other -> other.legs().stream()
                            .anyMatch(leg -> leg.destination().equals(rank.host().address)))
                    .toList();
            boolean passesOn = sources.size() == 1
                    && late.stream()
                            .anyMatch(each -> each.host() == sources.get(0).host());
            if (passesOn || apart > ranks.size() / 8) {
                continue;
            }
            report(
                    rank,
                    hosts,
                    subjects,
                    lag,
                    "In each step it starts about " + Words.duration(lag) + " after the other "
                            + (ranks.size() - late.size()) + " hosts, who start together.");
        }
    }

    private static Steps stepsOf(List<Rank> ranks, Rank reference) {
        long[] starts = reference.bursts().stream()
                .mapToLong(burst -> burst.from()
                        + (long) Outliers.median(ranks, rank ->
                                (double) (rank.nearest(burst.from()).from() - burst.from())))
                .distinct()
                .toArray();
        double scatter = Outliers.median(ranks, rank -> offsetOf(rank, starts));
        return new Steps(starts, scatter);
    }

    /** How far from the common start it is in three steps of four, at most. */
    private static double offsetOf(Rank rank, long[] starts) {
        return Outliers.quantile(
                LongStream.of(starts)
                        .mapToDouble(
                                start -> (double) Math.abs(rank.nearest(start).from() - start))
                        .toArray(),
                0.75);
    }

    /** How much later than the others it usually starts; 0 unless it is late in most steps, and sends in each. */
    private static double lagOf(Rank rank, Steps steps) {
        long[] starts = steps.starts();
        double least = Math.max(SCATTERS * steps.scatter(), 2 * steps.scatter() + LEAST_LAG);
        List<Double> lags = new ArrayList<>();
        for (int i = 0; i + 1 < starts.length; i++) {
            // Its first burst of the step, counted from where the earliest of the others may start.
            int index = rank.before(starts[i] - (long) (SCATTERS * steps.scatter()) - 1) + 1;
            Transfers.Burst own = index < rank.bursts().size() ? rank.bursts().get(index) : null;
            if (own != null
                    && own.from() - starts[i] >= Math.max(least, (double) (starts[i + 1] - starts[i]) / 50)
                    && own.from() < starts[i + 1]) {
                lags.add((double) (own.from() - starts[i]));
            }
        }
        return lags.size() >= Math.max(Thresholds.LATE_STEPS, 0.75 * (starts.length - 1)) ? Totals.median(lags) : 0;
    }

    /** A host that is a little early looks very late for the step before. Only the first and the last step tell. */
    private static boolean mayBeEarly(Rank rank, List<Rank> ranks, Steps steps) {
        long[] starts = steps.starts();
        double lead = Outliers.median(rank.bursts(), burst -> {
            int next = Arrays.binarySearch(starts, burst.from());
            next = next < 0 ? -next - 1 : next;
            return next == starts.length ? Double.MAX_VALUE : (double) (starts[next] - burst.from());
        });
        double half = lagOf(rank, steps) / 2;
        return lead < Math.min(EARLY_NANOS + SCATTERS * steps.scatter(), 2 * half)
                && Math.min(
                                Outliers.median(ranks, other -> (double) (rank.lastStart() - other.lastStart())),
                                Outliers.median(ranks, other -> (double) (rank.firstStart() - other.firstStart())))
                        < half;
    }

    private static void report(Rank rank, Hosts hosts, Subjects subjects, double lag, String evidence) {
        Host host = rank.host();
        // Late ACKs, retries and RNR waits all hold up a sender that is not at fault.
        boolean heldUp = rank.legs().stream()
                        .anyMatch(leg -> hosts.of(leg.destination()).answersLate
                                || (leg.has(Rule.RNR_NAK)
                                        && 2 * leg.side().resentPackets()
                                                > rank.bursts().size()))
                || 1000.0 * host.outbound.stream().mapToLong(Leg::retryMicros).sum()
                        >= lag * rank.bursts().size() / 4;
        if (!heldUp && !host.named.contains(Rule.LATENCY_OUTLIER)) {
            Outliers.raise(
                            host,
                            rank.legs(),
                            subjects,
                            rank.legs().get(0).sent().active(),
                            lag * rank.bursts().size(),
                            "%s starts the steps of a collective %s late.",
                            host,
                            Words.duration(lag))
                    .cause(Cause.LATE_SENDER, evidence)
                    .blame(host.address)
                    .detail("lateMicros", Outliers.micros(lag));
        }
    }
}
