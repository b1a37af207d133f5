package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Tells storms from flow control, and finds loss in a priority that is not paused. */
final class PauseRules {
    private static final int NAMED_CONNECTIONS = 5;

    /** Each storm is held against all legs, and the ports beyond these add nothing to the diagnosis. */
    private static final int MOST_STORMS = 256;

    private PauseRules() {}

    static void check(Pauses pauses, Hosts hosts, Subjects subjects) {
        List<Pauser> storms = new ArrayList<>();
        for (Pauser pauser : pauses.senders()) {
            if (pauser.isStorm() && storms.size() < MOST_STORMS && !letsTrafficPass(pauser, hosts)) {
                storms.add(pauser);
            }
        }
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

    /** On a fast link, pauses that come seldom expire in between. */
    private static boolean letsTrafficPass(Pauser pauser, Hosts hosts) {
        Sent.Span storm = pauser.longest();
        long slack = storm.nanos() / 4;
        return hosts.legs().stream()
                .anyMatch(leg -> leg.sent().link().destinationMac() == pauser.mac()
                        && Integer.bitCount(leg.priorities()) == 1
                        && pauser.stops(leg.priorities())
                        && leg.sent().active().from() < storm.from() + slack
                        && leg.sent().active().to() > storm.to() - slack
                        && leg.sent().silence().nanos() < slack);
    }

    private static void report(List<Pauser> together, Hosts hosts, Findings findings) {
        Pauser first = together.get(0);
        Draft finding = findings.raise(Rule.PFC_STORM, first.longest().frame(), "%s", first.describeLongest())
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
        for (Pauser pauser : together) {
            owners.getOrDefault(pauser.mac(), Optional.empty()).ifPresent(host -> {
                host.named.add(Rule.PFC_STORM);
                finding.append("The frames of %s come from %s.", host, pauser.name());
            });
            for (Leg leg : hosts.legs()) {
                // A switch port pauses with an address that no frame is sent to.
                boolean behind =
                        !owners.containsKey(pauser.mac()) || leg.sent().link().destinationMac() == pauser.mac();
                if (behind
                        && pauser.stops(leg.priorities())
                        && standsStill(leg.sent(), pauser.longest())
                        && still.add(leg.connection())) {
                    blameStorm(leg, pauser);
                }
            }
        }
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

    private static void blameStorm(Leg leg, Pauser pauser) {
        for (Draft finding : leg.findings()) {
            if (finding.rule() == Rule.UNANSWERED || finding.rule() == Rule.MESSAGE_STALLED) {
                finding.append("Meanwhile %s", pauser.describeLongest())
                        .evidence(pauser.longest().frame());
            }
        }
    }

    private static void blamePriority(Leg leg, int covered) {
        Connection.TrafficClass travels = leg.side().trafficClass();
        if (travels == null || leg.sent().retries() == 0 || (leg.priorities() & covered) != 0) {
            return;
        }
        for (Draft finding : leg.findings()) {
            if (finding.rule() == Rule.RETRANSMISSION && !finding.hasCause()) {
                String paused = BitSet.valueOf(new long[] {covered}).stream()
                        .mapToObj(String::valueOf)
                        .collect(Collectors.joining(" and "));
                finding.cause(
                        Cause.PRIORITY_UNPROTECTED,
                        "The pause frames protect priority " + paused + ", but " + leg.source() + " sends with DSCP "
                                + travels.dscp()
                                + (travels.priority() == null
                                        ? " and no VLAN tag."
                                        : " and priority " + travels.priority() + "."));
            }
        }
    }
}
