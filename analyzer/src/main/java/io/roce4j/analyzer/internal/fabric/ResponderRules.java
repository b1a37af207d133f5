package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.analyzer.internal.timing.Durations;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.analyzer.internal.timing.Transfers;
import io.roce4j.codec.Mtu;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the host that is far slower than others to answer, as a rule or now and then, or else the connection that is.
 * A delay runs from the packet that asked for a reply, so neither the size of a message nor its sender's pace is in it.
 */
final class ResponderRules {
    /** Replies may queue behind a host's own data, so one that sends this much more than others is not held against them. */
    private static final int BUSY_FACTOR = 3;

    private static final int LEAST_USUAL_NANOS = 8000;
    private static final double CLEAR_OF_THE_NEXT = 1.3;

    private record Sample(Leg leg, Durations delays) {}

    /** {@code calm} are the delays on those of its connections where nothing else could have held a reply up. */
    private record Responder(Host host, List<Sample> samples, Durations all, Durations calm) {}

    private final Hosts hosts;
    private final Subjects subjects;
    private final long longestPause;

    /** How much later the capture stamps one direction than the other, where that shows. */
    private final double skew;

    ResponderRules(Hosts hosts, Pauses pauses, Subjects subjects) {
        this.hosts = hosts;
        this.subjects = subjects;
        longestPause = pauses.longestHold();

        List<Leg> skewed = new ArrayList<>(hosts.legs());
        skewed.removeIf(leg -> leg.sent().split().skew() == 0);
        skew = skewed.isEmpty()
                ? 0
                : Math.min(2000 * Thresholds.SLOW_MICROS, Outliers.median(skewed, leg ->
                        (double) leg.sent().split().skew()));
    }

    void check() {
        compare(false, LatencySplit::ackDelays);
        compare(true, split -> split.reads() == null ? null : split.reads().delays());
    }

    private void compare(boolean reads, Function<LatencySplit, @Nullable Durations> delaysOf) {
        List<Responder> responders = new ArrayList<>();
        for (Host host : hosts.list()) {
            Responder responder = new Responder(host, new ArrayList<>(), new Durations(), new Durations());
            for (Leg leg : host.inbound) {
                Durations delays = delaysOf.apply(leg.sent().split());
                if (delays != null && !leg.metCongestion() && delays.count() > 0 && isTelling(leg, delays)) {
                    responder.samples().add(new Sample(leg, delays));
                    responder.all().addAll(delays);
                    if (isCalm(leg)) {
                        responder.calm().addAll(delays);
                    }
                }
            }
            if (responder.all().count() >= Thresholds.SLOW_OPERATIONS) {
                responders.add(responder);
            }
        }
        if (responders.isEmpty()) {
            return;
        }
        double usualBytes = Outliers.median(responders, responder -> (double) responder.host().sent.bytes);
        responders.stream()
                .collect(Collectors.partitioningBy(responder -> responder.host().sent.bytes > BUSY_FACTOR * usualBytes
                        && responder.host().sent.bytes > Mtu.MIN * responder.host().sent.packets))
                .values()
                .forEach(alike -> compare(reads ? "READs" : kindOf(alike), alike));
    }

    private static boolean isCalm(Leg leg) {
        return leg.surelyPaired()
                && leg.sent().retries() + leg.back().retries() == 0
                && leg.side().resentPackets() == 0
                && !leg.has(Rule.RNR_NAK);
    }

    /** Such as "WRITEs", if that is all that they acknowledge. */
    private static String kindOf(List<Responder> responders) {
        List<String> kinds = responders.stream()
                .flatMap(responder -> responder.samples().stream())
                .flatMap(sample -> sample.leg().side().operations().stream())
                .map(Connection.Operations::kind)
                .filter(kind -> !kind.equals("READ"))
                .distinct()
                .limit(2)
                .toList();
        return kinds.size() == 1 ? kinds.get(0) + "s" : "requests";
    }

    /** One loss can hold up a whole burst. */
    private boolean isTelling(Leg leg, Durations delays) {
        if (!leg.surelyPaired() && !hosts.seesBothWays()) {
            return false; // Its true peer may be missing, and a lookalike has other times.
        }
        boolean disturbed = !leg.surelyPaired() || leg.side().resentPackets() > 0 || leg.has(Rule.REORDERED);
        return !disturbed || leg.of().durationNanos() >= 2 * delays.median();
    }

    private void compare(String kind, List<Responder> responders) {
        if (responders.isEmpty()) {
            return;
        }
        double usual = Outliers.median(responders, responder -> responder.all().median());
        // Where replies queue, the delays of healthy hosts spread evenly up to the slowest.
        double next = responders.stream()
                .filter(responder -> !isSlow(responder, usual))
                .mapToDouble(responder -> responder.all().median())
                .max()
                .orElse(0);
        List<Responder> slow = Outliers.of(
                responders,
                responder -> responder.all().median() >= CLEAR_OF_THE_NEXT * next && isSlow(responder, usual));
        slow.forEach(responder ->
                reportSlow(kind, responder, responder.all().median(), usual, responders.size() - slow.size()));
        List<Responder> rest = responders.stream()
                .filter(responder -> !responder.host().answersLate)
                .toList();
        double tailFrom = Math.max(2 * slowFrom(usual), 2.0 * longestPause);
        LossCount tails = rest.stream().map(each -> tailOf(each, tailFrom)).reduce(LossCount.NONE, LossCount::plus);
        List<Responder> worstFirst = rest.stream()
                .sorted(Comparator.comparingLong(each -> -each.calm().countFrom(tailFrom)))
                .limit(2)
                .toList();
        for (Responder responder : rest) {
            // Among many hosts, one other may have a tail of its own.
            LossCount others = rest.size() <= 2 * Thresholds.PEERS
                    ? tails
                    : tails.minus(
                            tailOf(worstFirst.get(worstFirst.get(0).host() == responder.host() ? 1 : 0), tailFrom));
            if (rest.size() <= Thresholds.PEERS
                    || !checkTail(kind, responder, tailFrom, others, usual, rest.size() - 1)) {
                checkConnections(kind, responder);
            }
        }
    }

    private boolean isSlow(Responder responder, double usual) {
        double delay = responder.all().median();
        if (delay < slowFrom(usual)) {
            return false;
        }
        long slowLegs = responder.samples().stream()
                .filter(sample -> sample.delays().median() >= slowFrom(usual) / 2)
                .count();
        // A READ that was lost or missed may have held up the next, which then seems slow.
        boolean mayQueue = responder.samples().stream()
                .map(Sample::leg)
                .anyMatch(leg -> leg.sent().split().reads() != null
                        && (!leg.whole() || leg.sent().retries() > 0));
        return delay >= (mayQueue ? 1.8 : 1) * slowFrom(usual)
                && 2 * slowLegs > responder.samples().size()
                && !queuesBehindData(responder.host(), delay, usual);
    }

    /** Where all hosts' replies wait behind their own data, one that is asked first waits longest. */
    private boolean queuesBehindData(Host host, double delay, double usual) {
        if (delay - 1.5 * skew >= 2 * Thresholds.SLOW_FACTOR * Math.max(usual, LEAST_USUAL_NANOS)) {
            return false;
        }
        List<Transfers> data = host.outbound.stream().flatMap(Leg::data).toList();
        List<Transfers.Burst> bursts = Bursts.join(Bursts.of(data, Bursts.rememberedFrom(data)), (long) (2 * skew));
        return !bursts.isEmpty()
                && delay - 1.5 * skew <= 1.5 * Outliers.median(bursts, burst -> (double) (burst.to() - burst.from()));
    }

    private double slowFrom(double usual) {
        double margin = 1000 * Thresholds.SLOW_MICROS;
        // The skew may be in the usual delay, or in this host's alone.
        return Math.max(Thresholds.SLOW_FACTOR * (usual - Math.min(usual, skew)), Math.max(usual, skew) + margin)
                + skew;
    }

    private static LossCount tailOf(Responder responder, double from) {
        return new LossCount(
                responder.calm().countFrom(from), (double) responder.calm().count());
    }

    private void reportSlow(String kind, Responder responder, double delay, double usual, int others) {
        Host host = responder.host();
        raise(
                        responder,
                        responder.samples(),
                        responder.samples().get(0).leg(),
                        (delay - usual) * (double) responder.all().count(),
                        "%s answers %s in %s, where the other %d hosts take %s.",
                        host,
                        kind,
                        Words.duration(delay),
                        others,
                        usual < 1 ? "less than the capture's skew" : "about " + Words.duration(usual))
                .cause(
                        Cause.SLOW_RESPONDER,
                        "The delay runs from the packet that asked for a reply, so the senders' pace is not in it.")
                .blame(host.address)
                .detail("latencyMicros", Outliers.micros(delay))
                .detail("usualMicros", Outliers.micros(usual));
        host.answersLate = true;
    }

    private boolean checkTail(String kind, Responder responder, double from, LossCount all, double usual, int others) {
        LossCount own = tailOf(responder, from);
        LossCount rest = all.minus(own);
        // A pause lasts longer than it seems where the capture drops its renewals.
        if ((longestPause > Vantage.SKEW && hosts.missesAny())
                || own.losses() < Thresholds.TAIL_OPERATIONS
                || own.rate() * rest.packets() < Thresholds.LOSSY_FACTOR * ((double) rest.losses() + 0.5)
                || isOnOneConnection(responder, from)) {
            return false;
        }
        Host host = responder.host();
        double nanos = responder.calm().sumFrom(from);
        if (queuesBehindData(host, nanos / (double) own.losses(), from / 4)) {
            return false;
        }
        // That is no tail any more: the other replies were merely queued behind these.
        if (4 * own.losses() >= responder.calm().count()) {
            reportSlow(kind, responder, nanos / (double) own.losses(), usual, others);
            return true;
        }
        Leg worst = Collections.max(
                        responder.samples(),
                        Comparator.comparingLong(sample -> sample.delays().countFrom(from)))
                .leg();
        raise(
                        responder,
                        withDelaysFrom(responder, from),
                        worst,
                        nanos,
                        "%s takes about %s to answer %s of its %s, and %s for the rest.",
                        host,
                        Words.duration(nanos / (double) own.losses()),
                        Words.percent(own.losses(), responder.calm().count()),
                        kind,
                        Words.duration(responder.all().median()))
                .times(own.losses())
                .cause(
                        Cause.LONG_TAIL,
                        "Of the other hosts' " + Math.round(rest.packets()) + " replies, " + rest.losses()
                                + " took above " + Words.duration(from) + ".")
                .blame(host.address)
                .detail("latencyMicros", Outliers.micros(nanos / (double) own.losses()))
                .detail("usualMicros", Outliers.micros(responder.all().median()));
        host.answersLate = true;
        return true;
    }

    private static List<Sample> withDelaysFrom(Responder responder, double from) {
        return responder.samples().stream()
                .filter(sample -> sample.delays().countFrom(from) > 0)
                .toList();
    }

    /** One connection that is always slow, beside others that never are, is not the host's tail. */
    private static boolean isOnOneConnection(Responder responder, double from) {
        List<Sample> slow = withDelaysFrom(responder, from);
        return responder.samples().size() > Thresholds.PEERS
                && slow.size() == 1
                && slow.get(0).delays().median() >= from;
    }

    /** The host answers its other connections in time, so it is not held at fault. */
    private void checkConnections(String kind, Responder responder) {
        if (responder.all().countFrom(slowFrom(0)) < Thresholds.SLOW_OPERATIONS / 2) {
            return;
        }
        List<Sample> samples = responder.samples().stream()
                .filter(sample -> isCalm(sample.leg()) && sample.delays().count() >= Thresholds.SLOW_OPERATIONS)
                .toList();
        if (samples.size() <= Thresholds.PEERS) {
            return;
        }
        double usual = Outliers.median(samples, sample -> sample.delays().median());
        List<Sample> slow = Outliers.of(
                samples,
                sample -> sample.delays().median() >= slowFrom(usual)
                        && !queuesBehindData(responder.host(), sample.delays().median(), usual));
        if (slow.isEmpty()) {
            return;
        }
        Sample slowest = Collections.max(
                slow, Comparator.comparingDouble(sample -> sample.delays().median()));
        double delay = slowest.delays().median();
        raise(
                        responder,
                        slow,
                        slowest.leg(),
                        (delay - usual) * (double) slowest.delays().count(),
                        "The %s from %s to %s on connection #%d are answered in %s, where those on other connections to that host take about %s.",
                        kind,
                        slowest.leg().side().label(),
                        responder.host(),
                        slowest.leg().connection(),
                        Words.duration(delay),
                        Words.duration(usual))
                .times(slow.size())
                .detail("latencyMicros", Outliers.micros(delay))
                .detail("usualMicros", Outliers.micros(usual));
    }

    /** Waits overlap, so they cost no more time than the connection lasted. */
    private Draft raise(
            Responder responder, List<Sample> slow, Leg leg, double nanosLost, String message, Object... arguments) {
        Sent.Span replies = leg.back().active();
        return Outliers.raise(
                responder.host(),
                slow.stream().map(Sample::leg).toList(),
                subjects,
                replies,
                Math.min(nanosLost, (double) replies.nanos()),
                message,
                arguments);
    }
}
