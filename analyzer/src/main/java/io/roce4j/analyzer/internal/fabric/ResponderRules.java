package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.timing.Durations;
import io.roce4j.analyzer.internal.timing.LatencySplit;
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

    private record Sample(Leg leg, Durations delays) {}

    /** {@code calm} are the delays on those of its connections where nothing else could have held a reply up. */
    private record Responder(Host host, List<Sample> samples, Durations all, Durations calm) {}

    private final Hosts hosts;
    private final Subjects subjects;
    private final long longestPause;

    ResponderRules(Hosts hosts, Pauses pauses, Subjects subjects) {
        this.hosts = hosts;
        this.subjects = subjects;
        longestPause =
                pauses.senders().stream().mapToLong(Pauser::longestHold).max().orElse(0);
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
                if (delays != null && delays.count() > 0 && isTelling(leg, delays)) {
                    responder.samples().add(new Sample(leg, delays));
                    responder.all().addAll(delays);
                    if (leg.surelyPaired()
                            && leg.sent().retries() + leg.back().retries() == 0
                            && leg.side().resentPackets() == 0) {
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

    /** Marks show a queue on the way, and one stall can hold up a whole burst. */
    private static boolean isTelling(Leg leg, Durations delays) {
        return !leg.metCongestion()
                && (delays.count() == 1 || leg.sent().active().nanos() >= 2 * delays.median());
    }

    private void compare(String kind, List<Responder> responders) {
        if (responders.isEmpty()) {
            return;
        }
        double usual = Outliers.median(responders, responder -> responder.all().median());
        List<Responder> slow =
                Outliers.of(responders, responder -> responder.all().median() >= slowFrom(usual));
        double tailFrom = Math.max(2 * slowFrom(usual), 2.0 * longestPause);
        LossCount tails = responders.stream()
                .filter(each -> each.all().median() < slowFrom(usual))
                .map(each -> tailOf(each, tailFrom))
                .reduce(LossCount.NONE, LossCount::plus);
        for (Responder responder : responders) {
            if (responder.host().named.contains(Rule.LATENCY_OUTLIER)) {
                continue;
            }
            long slowLegs = responder.samples().stream()
                    .filter(sample -> sample.delays().median() >= slowFrom(usual) / 2)
                    .count();
            if (slow.stream().anyMatch(each -> each.host() == responder.host())
                    && 2 * slowLegs > responder.samples().size()) {
                reportSlow(kind, responder, usual, responders.size() - slow.size());
            } else if (!checkConnections(kind, responder)
                    && responders.size() > Thresholds.PEERS
                    && responder.all().median() < slowFrom(usual)) {
                checkTail(kind, responder, tailFrom, tails);
            }
        }
    }

    private static double slowFrom(double usual) {
        return Math.max(Thresholds.SLOW_FACTOR * usual, usual + 1000 * Thresholds.SLOW_MICROS);
    }

    private static LossCount tailOf(Responder responder, double from) {
        return new LossCount(
                responder.calm().countFrom(from), (double) responder.calm().count());
    }

    private void reportSlow(String kind, Responder responder, double usual, int others) {
        Host host = responder.host();
        double delay = responder.all().median();
        raise(
                        responder,
                        responder.samples().get(0).leg(),
                        (delay - usual) * (double) responder.all().count(),
                        "%s answers %s in %s, where the other %d hosts take about %s.",
                        host,
                        kind,
                        Words.duration(delay),
                        others,
                        Words.duration(usual))
                .cause(
                        Cause.SLOW_RESPONDER,
                        "The delay runs from the packet that asked for a reply, so the senders' pace is not in it.")
                .blame(host.address)
                .detail("latencyMicros", Outliers.micros(delay))
                .detail("usualMicros", Outliers.micros(usual));
        host.answersLate = true;
    }

    private void checkTail(String kind, Responder responder, double from, LossCount all) {
        LossCount own = tailOf(responder, from);
        LossCount rest = all.minus(own);
        if (own.losses() < Thresholds.TAIL_OPERATIONS
                || own.rate() * rest.packets() < Thresholds.LOSSY_FACTOR * ((double) rest.losses() + 0.5)) {
            return;
        }
        Host host = responder.host();
        double nanos = responder.calm().sumFrom(from);
        Leg worst = Collections.max(
                        responder.samples(),
                        Comparator.comparingLong(sample -> sample.delays().countFrom(from)))
                .leg();
        raise(
                        responder,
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
    }

    /** The host answers its other connections in time, so it is not held at fault. */
    private boolean checkConnections(String kind, Responder responder) {
        List<Sample> samples = responder.samples().stream()
                .filter(sample -> sample.leg().surelyPaired() && sample.delays().count() >= Thresholds.SLOW_OPERATIONS)
                .toList();
        if (samples.size() <= Thresholds.PEERS) {
            return false;
        }
        double usual = Outliers.median(samples, sample -> sample.delays().median());
        List<Sample> slow = Outliers.of(samples, sample -> sample.delays().median() >= slowFrom(usual));
        if (slow.isEmpty()) {
            return false;
        }
        Sample slowest = Collections.max(
                slow, Comparator.comparingDouble(sample -> sample.delays().median()));
        double delay = slowest.delays().median();
        raise(
                        responder,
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
        return true;
    }

    /** Waits overlap, so they cost no more time than the connection lasted. */
    private Draft raise(Responder responder, Leg leg, double nanosLost, String message, Object... arguments) {
        Sent.Span replies = leg.back().active();
        return Outliers.raise(
                responder.host(), subjects, replies, Math.min(nanosLost, (double) replies.nanos()), message, arguments);
    }
}
