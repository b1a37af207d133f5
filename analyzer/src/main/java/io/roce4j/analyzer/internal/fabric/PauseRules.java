package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.timing.Transfers;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells storms from flow control, and finds loss in a priority that is not paused. */
final class PauseRules {
    private static final int NAMED_CONNECTIONS = 5;

    /** Each storm is held against all legs, and the ports beyond these add nothing to the diagnosis. */
    private static final int MOST_STORMS = 256;

    private PauseRules() {}

    static void check(Pauses pauses, Hosts hosts, Subjects subjects) {
        if (pauses.senders().isEmpty()) {
            return;
        }
        List<Pauser> storms = new ArrayList<>();
        double gigabits = gigabitsOf(hosts.legs(), 0.5);
        int looked = 0;
        for (Pauser pauser : pauses.senders()) {
            if (pauser.isStorm() && looked++ < MOST_STORMS && !letsTrafficPass(pauser, hosts, gigabits)) {
                pauser.assumeGigabits(0);
                storms.add(pauser);
            } else if (looked <= MOST_STORMS || !pauser.isStorm()) {
                pauser.assumeGigabits(pauser.isStorm() ? Math.max(gigabits, Pauser.USUAL_GIGABITS) : gigabits);
            }
        }
        storms.sort(Comparator.comparingLong(pauser -> pauser.longest().from()));
        while (!storms.isEmpty()) {
            Pauser first = storms.get(0);
            List<Pauser> together = storms.stream()
                    .filter(other -> other.priority() == first.priority()
                            && other.longest().from() < first.longest().to()
                            && first.longest().from() < other.longest().to())
                    .toList();
            storms.removeAll(together);
            report(together, hosts, subjects.of(first));
        }
        if (pauses.covered() != 0) {
            hosts.legs().forEach(leg -> blamePriority(leg, pauses.covered()));
        }
    }

    /** The speed that a share of some legs stay below within their messages, headers allowed for; 0 if none shows one. */
    private static double gigabitsOf(List<Leg> legs, double share) {
        double[] speeds = legs.stream()
                .flatMap(Leg::data)
                .map(Transfers::pace)
                .filter(pace -> pace.count() > 0)
                .mapToDouble(pace -> 1.15 * Byte.SIZE * Transfers.PACE_BYTES / pace.median())
                .toArray();
        return speeds.length == 0 ? 0 : Outliers.quantile(speeds, share);
    }

    /** A priority whose data flows is not paused: on a fast link, pauses that come seldom expire in between. */
    private static boolean letsTrafficPass(Pauser pauser, Hosts hosts, double gigabits) {
        Sent.Span storm = pauser.longest();
        long slack = storm.nanos() / 4;
        boolean addressed =
                hosts.legs().stream().anyMatch(leg -> leg.sent().link().destinationMac() == pauser.mac());
        List<Leg> behind = hosts.legs().stream()
                .filter(leg ->
                        pauser.mayStop(leg) && (!addressed || leg.sent().link().destinationMac() == pauser.mac()))
                .toList();
        // Its ACKs show as well as the data itself that data reaches it.
        Stream<Leg> acks = hosts.legs().stream()
                .filter(leg -> leg.sent().link().sourceMac() == pauser.mac()
                        && !leg.hasRequests()
                        && leg.back().packets() == 0
                        && pauser.mayStop(leg));
        List<Leg> flowing = Stream.concat(behind.stream(), acks)
                .filter(leg -> leg.silence() == null
                        && leg.sent().active().from() < storm.from() + slack
                        && leg.sent().active().to() > storm.to() - slack
                        && leg.sent().silence().nanos() < slack)
                .toList();
        if (flowing.isEmpty()) {
            // With no data to show it, the pauses must run out even at half the speed that was seen.
            double seen = gigabitsOf(hosts.legs(), 0.9);
            // Where the capture may have missed that data, pauses that would hold only on the slowest of links prove
            // nothing.
            return expires(pauser, Math.max(hosts.missesAny() ? Pauser.SLOW_GIGABITS : 0, seen / 2));
        }
        boolean noneStopped = behind.stream().noneMatch(leg -> standsStill(leg.sent(), storm));
        boolean proven = addressed
                && flowing.stream()
                        .anyMatch(leg -> leg.priority() == pauser.priority() || pauser.priority() == Pauser.WHOLE_LINK);
        double seen = Math.max(gigabits, gigabitsOf(flowing, 1));
        // Data that flows outweighs pauses that would hold only on the slowest of links, unless it shows such a link.
        return proven
                || (noneStopped && !pauser.isStormAtAnySpeed())
                || expires(pauser, seen == 0 ? Pauser.SLOW_GIGABITS : seen);
    }

    private static boolean expires(Pauser pauser, double gigabits) {
        pauser.assumeGigabits(gigabits);
        boolean expires = !pauser.isStorm();
        pauser.assumeGigabits(0);
        return expires;
    }

    private static void report(List<Pauser> together, Hosts hosts, Findings findings) {
        Pauser first = together.get(0);
        Draft finding = findings.raise(Rule.PFC_STORM, first.longest().frame(), "%s", first.describeLongest())
                .at(first.longest().from())
                .detail("senders", together.stream().map(Pauser::name).toList())
                .detail("pausedMicros", first.longest().nanos() / 1000);
        if (together.size() == 2) {
            finding.append(
                            "So does %s at the same time: if they are the two ends of a link, each waits for the other, which is a deadlock.",
                            together.get(1).name())
                    .evidence(together.get(1).longest().frame());
        } else if (together.size() > 2) {
            finding.append(
                    "So do %d more ports at the same time, so the pause has spread; this one began it.",
                    together.size() - 1);
        }
        Map<Long, Optional<Host>> owners = hosts.byMac();
        Set<Integer> still = new TreeSet<>();
        List<Leg> held = new ArrayList<>();
        int failed = 0;
        for (Pauser pauser : together) {
            owners.getOrDefault(pauser.mac(), Optional.empty()).ifPresent(host -> {
                host.named.add(Rule.PFC_STORM);
                if (pauser.equals(first)) {
                    finding.blame(host.address);
                }
                finding.append("The frames of %s come from %s.", host, pauser.name());
            });
            for (Leg leg : hosts.legs()) {
                // A switch port pauses with an address that no frame is sent to.
                boolean behind =
                        !owners.containsKey(pauser.mac()) || leg.sent().link().destinationMac() == pauser.mac();
                if (behind && pauser.mayStop(leg) && standsStill(leg.sent(), pauser.longest())) {
                    still.add(leg.connection());
                    held.add(leg);
                }
                if (blameStorm(leg, pauser)) {
                    failed++;
                    held.add(leg);
                }
            }
        }
        Leg.name(finding, held.stream()).total(Ranking.CONNECTIONS, Math.max(1, Math.max(failed, still.size())));
        if (!still.isEmpty()) {
            finding.append(
                            "%s sent nothing while it lasted: %s%s.",
                            Words.count(still.size(), "connection"),
                            still.stream()
                                    .limit(NAMED_CONNECTIONS)
                                    .map(id -> "#" + id)
                                    .collect(Collectors.joining(", ")),
                            still.size() > NAMED_CONNECTIONS ? " and others" : "")
                    .detail("stoodStill", List.copyOf(still));
        }
    }

    /** It fell silent near the start, and stayed so nearly to the end. */
    private static boolean standsStill(Sent sent, Sent.Span storm) {
        long slack = storm.nanos() / 4;
        return Math.abs(sent.active().to() - storm.from()) < slack
                || (sent.silence().from() < storm.from() + slack
                        && sent.silence().to() > storm.to() - slack);
    }

    /** Gives the storm as the cause of a silence that began while it lasted, and returns whether there was one. */
    private static boolean blameStorm(Leg leg, Pauser pauser) {
        Draft finding = leg.silence() != null ? leg.silence() : leg.finding(Rule.MESSAGE_STALLED);
        Sent.Span storm = pauser.longest();
        if (finding == null
                || !pauser.mayStop(leg)
                || finding.time() < storm.from() - storm.nanos() / 4
                || finding.time() > storm.to()
                || !OutageRules.hasOnlyGuesses(finding)) {
            return false;
        }
        finding.suspect(
                List.of(new Clue(Cause.PRIORITY_PAUSED, storm.frame(), "Meanwhile " + pauser.describeLongest())));
        return true;
    }

    /** The map from DSCP to priority is unknown, so this takes traffic with no DSCP, which only its tag can lift. */
    private static void blamePriority(Leg leg, int covered) {
        Connection.TrafficClass travels = leg.side().trafficClass();
        if (travels == null
                || leg.sent().retries() == 0
                || travels.dscp() != 0
                || (covered >> Math.max(0, leg.priority()) & 1) != 0) {
            return;
        }
        for (Draft finding : leg.findings()) {
            if (finding.rule() == Rule.RETRANSMISSION && !finding.hasCause()) {
                String paused = BitSet.valueOf(new long[] {covered}).stream()
                        .mapToObj(String::valueOf)
                        .collect(Collectors.joining(" and "));
                finding.cause(
                                Cause.PRIORITY_UNPROTECTED,
                                "The pause frames protect priority " + paused + ", but " + leg.source()
                                        + " sends with DSCP "
                                        + travels.dscp()
                                        + (travels.priority() == null
                                                ? " and no VLAN tag."
                                                : " and priority " + travels.priority() + "."))
                        .blame(leg.source());
            }
        }
    }
}
