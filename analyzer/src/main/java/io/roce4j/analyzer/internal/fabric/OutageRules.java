package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the one event behind the silence of several connections: a host that died, or a path that did. */
final class OutageRules {
    private static final DateTimeFormatter CLOCK =
            DateTimeFormatter.ofPattern("HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    /** Causes that only the lack of a better one had left. */
    private static final Set<Cause> GUESSES =
            EnumSet.of(Cause.QP_NOT_READY, Cause.FRAME_TOO_LARGE, Cause.HOST_UNREACHABLE);

    private static final Set<Rule> SYMPTOMS =
            EnumSet.of(Rule.UNANSWERED, Rule.MESSAGE_STALLED, Rule.COMMAND_UNFINISHED, Rule.STILL_WAITING);

    private record Silent(Leg leg, Draft finding) {
        /** A requester whose pairing is a guess may have had its replies from another flow. */
        boolean isSure() {
            return finding.rule() == Rule.UNANSWERED
                    || (leg.surelyPaired() && leg.back().packets() > 0);
        }

        /** A request can be older than the outage by a round trip and a queue, which are far below its timeout. */
        long latestStart() {
            return finding.time() + Math.max(0, leg.sent().active().to() - finding.time()) / 16;
        }
    }

    private final Hosts hosts;
    private final Surroundings surroundings;
    private final Subjects subjects;
    private final Set<Draft> folded;

    OutageRules(Hosts hosts, Surroundings surroundings, Subjects subjects, Set<Draft> folded) {
        this.hosts = hosts;
        this.surroundings = surroundings;
        this.subjects = subjects;
        this.folded = folded;
    }

    void check() {
        List<Silent> besideWorkingPorts = new ArrayList<>();
        Map<Host, List<Silent>> byHost = new LinkedHashMap<>();
        for (Leg leg : hosts.silent()) {
            Draft finding = leg.silence();
            if (finding != null && finding.time() != 0 && isGivenUp(finding) && hasOnlyGuesses(finding)) {
                byHost.computeIfAbsent(hosts.of(leg.destination()), unused -> new ArrayList<>())
                        .add(new Silent(leg, finding));
            }
        }
        for (Map.Entry<Host, List<Silent>> entry : byHost.entrySet()) {
            Host host = entry.getKey();
            List<Silent> silent = entry.getValue();
            if (fellSilent(host, silent)) {
                reportHost(host, silent);
            } else {
                silent.stream()
                        .filter(Silent::isSure)
                        .filter(this::otherPortWorks)
                        .forEach(besideWorkingPorts::add);
            }
        }
        if (followPorts(besideWorkingPorts)) {
            reportPath(besideWorkingPorts);
        }
    }

    /** Whether a silence outlasted more retries than chance loss would. */
    static boolean isGivenUp(@Nullable Draft silence) {
        return silence != null
                && (silence.rule() == Rule.UNANSWERED
                        || (silence.detailOf("resends") instanceof Integer resends && resends > 1));
    }

    static boolean hasOnlyGuesses(Draft finding) {
        Cause cause = finding.likelyCause();
        return cause == null
                || (GUESSES.contains(cause)
                        && (cause != Cause.FRAME_TOO_LARGE
                                || finding.suspects().stream().allMatch(clue -> clue.frame() == 0)));
    }

    private long lastHeard(Host host) {
        return Math.max(host.lastSent, surroundings.lastHeard(host.address));
    }

    private boolean fellSilent(Host host, List<Silent> silent) {
        long last = lastHeard(host);
        if (host.outbound.isEmpty() || silent.stream().anyMatch(each -> last > each.latestStart() + Vantage.SKEW)) {
            return false;
        }
        // A connection to it that got its replies after the others had lost theirs speaks for the host.
        long latestRequest =
                silent.stream().mapToLong(each -> lastRequest(each.leg())).min().orElseThrow();
        long answered = host.inbound.stream()
                .filter(leg -> leg.silence() == null && leg.wasAnswered() && lastRequest(leg) > latestRequest)
                .count();
        if (answered > silent.size()) {
            return false;
        }
        Silent first = silent.get(0);
        // With one peer, a host that merely had no more to send would look the same, unless it stopped before it was
        // due to.
        return silent.stream()
                        .anyMatch(
                                each -> !each.leg().source().equals(first.leg().source()))
                || (host.outbound.size() > 1
                        && first.finding().rule() == Rule.UNANSWERED
                        && (stoppedInMessage(host)
                                || silent.stream().anyMatch(each -> last < lastRequest(each.leg()))));
    }

    private static boolean stoppedInMessage(Host host) {
        return host.outbound.stream()
                .anyMatch(leg -> leg.has(Rule.MESSAGE_STALLED)
                        || (leg.silence() != null && leg.sent().retries() == 0));
    }

    private static long lastRequest(Leg leg) {
        LatencySplit.Reads reads = leg.sent().split().reads();
        return Math.max(leg.sent().split().written().end(), reads == null ? 0 : reads.lastRequest());
    }

    private void reportHost(Host host, List<Silent> silent) {
        long last = lastHeard(host);
        String when = CLOCK.format(Instant.ofEpochSecond(0, last));
        Clue clue = new Clue(
                        Cause.HOST_SILENT,
                        0,
                        "No frame comes from " + host + " after " + when + " UTC, on any of its " + host.outbound.size()
                                + " connections.")
                .against(host.address);
        List<Leg> legs = new ArrayList<>(host.inbound);
        legs.addAll(host.outbound);
        legs.removeIf(leg -> leg.findings().stream().noneMatch(finding -> SYMPTOMS.contains(finding.rule())));
        Draft event = sumUp(host, silent, legs, clue, host + " fell silent at " + when + " UTC");
        host.named.add(event.rule());
    }

    /** Whether a connection between the same hosts, from another port, got replies since, and none from the same port did. */
    private boolean otherPortWorks(Silent silent) {
        Leg leg = silent.leg();
        List<Leg> working = hosts.between(leg.source(), leg.destination()).stream()
                .limit(Thresholds.WITNESSES)
                .filter(other -> other.silence() == null
                        && other.wasAnswered()
                        && other.back().active().to() > silent.finding().time())
                .toList();
        return !working.isEmpty() && working.stream().noneMatch(other -> other.port() == leg.port());
    }

    /** A program that ends takes QPs of any port with it, but only on its own host. */
    private static boolean followPorts(List<Silent> silent) {
        if (silent.size() < 2) {
            return false;
        }
        Leg first = silent.get(0).leg();
        return silent.stream().allMatch(each -> each.leg().port() == first.port())
                || silent.stream().anyMatch(each -> !each.leg().destination().equals(first.destination()));
    }

    private void reportPath(List<Silent> silent) {
        List<Leg> legs = silent.stream().map(Silent::leg).toList();
        Clue clue = new Clue(
                Cause.ONE_PATH,
                0,
                "Connections between the same hosts go on working, from other ports than " + LossRules.listPorts(legs)
                        + ".");
        sumUp(clue, silent, legs, clue, "A path stopped delivering");
    }

    /** Replaces the symptoms on some legs with one finding. */
    private Draft sumUp(Object subject, List<Silent> silent, List<Leg> legs, Clue clue, String event) {
        Silent first = Collections.min(
                silent,
                Comparator.comparing((Silent each) -> each.finding().rule() != Rule.UNANSWERED)
                        .thenComparingLong(each -> each.finding().frame()));
        long connections = legs.stream().map(Leg::connection).distinct().count();
        boolean failed = first.finding().rule() == Rule.UNANSWERED;
        if (failed && connections == 1) {
            return first.finding().suspect(List.of(clue));
        }
        Findings findings = subjects.of(subject);
        Draft whole = findings.raise(
                        failed ? Rule.UNANSWERED : Rule.RETRANSMISSION,
                        first.finding().frame(),
                        "%s, which %s %s. The first is #%d: %s",
                        event,
                        failed ? "ended" : "holds up",
                        Words.count(connections, "connection"),
                        first.leg().connection(),
                        first.finding().opening())
                .at(first.finding().time())
                .times(connections)
                .total(Ranking.CONNECTIONS, connections)
                .suspect(List.of(clue));
        Leg.name(whole, legs.stream());
        for (Leg leg : legs) {
            for (Draft symptom : leg.findings()) {
                boolean replaced = symptom.rule() == Rule.RETRANSMISSION
                        ? leg.silence() != null
                        : failed && SYMPTOMS.contains(symptom.rule());
                if (replaced && whole.isRead() && folded.add(symptom)) {
                    whole.total(Ranking.TIME_LOST, symptom.totalOf(Ranking.TIME_LOST));
                }
            }
        }
        return whole;
    }
}
