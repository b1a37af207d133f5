package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Sent;
import io.roce4j.analyzer.internal.sequence.Loss;
import io.roce4j.analyzer.internal.sequence.Vantage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds what the lossy connections have in common: a source port, a host, or a pair of hosts. */
final class LossRules {
    private static final int MOST_FINDINGS = 4;
    private static final int LISTED_PORTS = 4;

    /** So many flows of lossy pairs show a pattern by port as well as all would. */
    private static final int MOST_SAMPLED = 1024;

    private static final long LONG_PAUSE = 8 * Vantage.MILLISECOND;

    /** Others count as clean only if, at the suspect's rate, they would have lost this often. */
    private static final int EXPECTED = 6;

    /** A bad link in the fabric strikes a share of all flows, and so is unlikely to spare this many for each that it hits. */
    private static final int SPARED = 24;

    private record Flow(Leg leg, LossCount count) {
        boolean touches(Address host) {
            return leg.source().equals(host) || leg.destination().equals(host);
        }

        Address peerOf(Address host) {
            return leg.source().equals(host) ? leg.destination() : leg.source();
        }
    }

    private final Hosts hosts;
    private final Subjects subjects;

    /** The requesters whose loss is still to be explained. */
    private final List<Flow> flows = new ArrayList<>();

    LossRules(Hosts hosts, Subjects subjects) {
        this.hosts = hosts;
        this.subjects = subjects;
    }

    void check(Pauses pauses) {
        // A long pause makes timers run out though nothing is lost.
        if (hosts.all().retries < Thresholds.LOSSY_RETRIES || pauses.longestHold() > LONG_PAUSE) {
            return;
        }
        int found = checkPorts() ? MOST_FINDINGS : 0;
        if (found == 0 && mayStandOut()) {
            flows.addAll(flowsOf(hosts.legs()));
        }
        while (!flows.isEmpty() && found < MOST_FINDINGS && checkHosts()) {
            found++;
        }
    }

    private List<Flow> flowsOf(List<Leg> legs) {
        List<Flow> found = new ArrayList<>();
        for (Leg leg : legs) {
            Draft retries = leg.finding(Rule.RETRANSMISSION);
            if (leg.hasRequests()
                    && !OutageRules.isGivenUp(leg.silence())
                    && (retries == null || retries.likelyCause() != Cause.REORDERING)
                    && !hosts.of(leg.destination()).named.contains(Rule.INCAST)) {
                found.add(new Flow(leg, LossCount.of(leg)));
            }
        }
        return found;
    }

    /** Whatever stands out has a tenth of the retries or five times their usual rate, which the totals show at little cost. */
    private boolean mayStandOut() {
        Totals all = hosts.all();
        for (Host host : hosts.list()) {
            for (Totals totals : Stream.concat(Stream.of(host.sent, host.received), host.sentTo.values().stream())
                    .toList()) {
                if (10 * totals.retries >= all.retries
                        || (totals.retries >= Thresholds.LOSSY_RETRIES
                                && totals.share(totals.retries)
                                        >= Thresholds.LOSSY_FACTOR / 2.0 * all.share(all.retries))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Between the same two hosts, only the path depends on the source port. */
    private boolean checkPorts() {
        List<Flow> sampled = new ArrayList<>();
        for (Host host : hosts.list()) {
            for (Map.Entry<Host, Totals> pair : host.sentTo.entrySet()) {
                if (pair.getValue().retries > 1 && sampled.size() < MOST_SAMPLED) {
                    sampled.addAll(flowsOf(hosts.between(host.address, pair.getKey().address)));
                }
            }
        }
        Map<List<Object>, Map<Integer, List<Flow>>> byPair = new LinkedHashMap<>();
        for (Flow flow : sampled) {
            Leg leg = flow.leg();
            // Only QPs that do the same work, and are seen alike, would lose alike.
            int size = Long.numberOfLeadingZeros(leg.sent().split().written().largestSize() * 10 / 7) / 2;
            byPair.computeIfAbsent(
                            List.of(
                                    leg.source(),
                                    leg.destination(),
                                    leg.side().operations().get(0).kind(),
                                    leg.back().packets() > 0,
                                    size),
                            unused -> new TreeMap<>())
                    .computeIfAbsent(leg.port(), unused -> new ArrayList<>())
                    .add(flow);
        }
        double disparity = 0;
        double spared = 0;
        int freedom = 0;
        for (Map<Integer, List<Flow>> byPort : byPair.values()) {
            List<LossCount> ports = byPort.values().stream().map(LossRules::sum).toList();
            LossCount pair = ports.stream().reduce(LossCount.NONE, LossCount::plus);
            if (pair.losses() > 1) {
                disparity += pair.weight() * LossCount.disparity(ports);
                freedom += ports.size() - 1;
                for (LossCount port : ports) {
                    double expected = port.packets() * pair.rate();
                    // Among thousands of short flows, many lose nothing by chance.
                    double chance = Math.exp(-expected * pair.weight());
                    spared += expected * ((port.rate() < pair.rate() / Thresholds.LOSSY_FACTOR ? 1 : 0) - chance);
                }
            }
        }
        if (spared < Math.max(EXPECTED, 0.2 * (double) sum(sampled).losses())
                || !LossCount.isBeyondChance(disparity, freedom, 5)) {
            return false;
        }
        List<Flow> all = flowsOf(hosts.legs());
        List<Flow> lossy = lossy(all);
        // A lost ACK shows only on a QP that has nothing behind it, so within one pair such loss may follow the depth
        // of the QPs.
        boolean onePair = lossy.stream()
                .allMatch(flow -> flow.touches(lossy.get(0).leg().source())
                        && flow.touches(lossy.get(0).leg().destination()));
        long timers = lossy.stream()
                .map(flow -> flow.leg().sent())
                .filter(sent -> sent.split().reads() == null)
                .mapToLong(sent ->
                        sent.losses().of(Loss.NEAR_RESPONDER) + sent.losses().of(Loss.REPLY_NEAR_REQUESTER))
                .sum();
        boolean byDepth = timers > 0.5 * (double) sum(lossy).losses()
                && lossy.stream().anyMatch(flow -> !flow.leg().back().split().isEmpty());
        if (onePair && (byDepth || sum(lossy).losses() < 5 * Thresholds.LOSSY_RETRIES / 2)) {
            return false;
        }
        String ports = listPorts(lossy.stream()
                .sorted(Comparator.comparingLong(flow -> -flow.count().losses()))
                .map(Flow::leg)
                .toList());
        report(lossy, "On " + connectionsOf(lossy) + " of " + connectionsOf(all) + " connections")
                .cause(
                        Cause.ONE_PATH,
                        "Between the same hosts, other source ports than " + ports + " lose next to nothing.");
        return true;
    }

    /** Takes out the host or pair that stands out most, if one does. */
    private boolean checkHosts() {
        Map<Set<Address>, LossCount> suspects = new LinkedHashMap<>();
        Set<Set<Address>> pairs = new HashSet<>();
        for (Flow flow : flows) {
            Set<Address> pair =
                    new LinkedHashSet<>(List.of(flow.leg().source(), flow.leg().destination()));
            pairs.add(pair);
            suspects.merge(pair, flow.count(), LossCount::plus);
            if (pair.size() > 1) {
                pair.forEach(host -> suspects.merge(Set.of(host), flow.count(), LossCount::plus));
            }
        }
        LossCount all = sum(flows);
        Set<Address> worst = Set.of();
        double best = -1;
        for (Map.Entry<Set<Address>, LossCount> suspect : suspects.entrySet()) {
            LossCount own = suspect.getValue();
            double disparity =
                    own.weight() * (double) own.losses() < Thresholds.LOSSY_RETRIES || own.rate() < 0.999 * all.rate()
                            ? -1
                            : LossCount.disparity(List.of(own, all.minus(own)));
            if (disparity > best + 1e-6) {
                best = disparity;
                worst = suspect.getKey();
            }
        }
        Set<Address> named = worst;
        List<Flow> own = flows.stream()
                .filter(flow -> !named.isEmpty() && named.stream().allMatch(flow::touches))
                .toList();
        if (own.isEmpty() || pairs.size() <= Thresholds.PEERS) {
            return false;
        }
        boolean found = named.size() == 1 ? checkHost(named.iterator().next(), own) : standsOut(own) && checkPair(own);
        flows.removeIf(flow -> named.stream().allMatch(flow::touches));
        return found;
    }

    private boolean standsOut(List<Flow> own) {
        LossCount here = sum(own);
        boolean mayBePaths = own.stream().anyMatch(flow -> !flow.leg().isBridged());
        LossCount rest = mayBePaths ? sum(flows).minus(here) : withoutWorstHost(own);
        // With half a retry more, others that sent too little to lose anything do not count as clean.
        return here.rate() * rest.packets() >= Thresholds.LOSSY_FACTOR * ((double) rest.losses() + 0.5 / here.weight());
    }

    /** The other flows, less those of one more host if that lowers their rate: it may have a fault of its own. */
    private LossCount withoutWorstHost(List<Flow> own) {
        Set<Flow> taken = Collections.newSetFromMap(new IdentityHashMap<>());
        taken.addAll(own);
        Map<Address, LossCount> byHost = new LinkedHashMap<>();
        for (Flow flow : flows) {
            if (!taken.contains(flow)) {
                Stream.of(flow.leg().source(), flow.leg().destination())
                        .distinct()
                        .forEach(host -> byHost.merge(host, flow.count(), LossCount::plus));
            }
        }
        LossCount rest = sum(flows).minus(sum(own));
        LossCount worst = byHost.values().stream()
                .max(Comparator.comparingLong(LossCount::losses))
                .orElse(LossCount.NONE);
        return worst.losses() >= Math.max(Thresholds.LOSSY_RETRIES, 0.9 * (double) rest.losses())
                        && 2 * worst.packets() < rest.packets()
                ? rest.minus(worst)
                : rest;
    }

    private boolean checkHost(Address host, List<Flow> own) {
        long peers =
                lossy(own).stream().map(flow -> flow.peerOf(host)).distinct().count();
        double near = shareNear(host, own);
        if (peers == 1) {
            Address peer = lossy(own).get(0).peerOf(host);
            return standsOut(own)
                    && checkPair(own.stream().filter(flow -> flow.touches(peer)).toList());
        }
        // Where all traffic is one host's, its peers' own sides of the capture point are the others.
        if (!standsOut(own)
                && !(peers > Thresholds.PEERS
                        && near >= 0.9
                        && sum(own).losses() == sum(flows).losses())) {
            return false;
        }
        Draft finding = report(own, "To and from " + host.label());
        finding.detail("hosts", List.of(host.toString()));
        if (losesEvenly(host, own) && (peers >= Thresholds.PEERS || near >= 0.6) && rulesOutPath(own)) {
            hosts.of(host).named.add(Rule.LOSS_OUTLIER);
            finding.blame(host);
        } else {
            finding.append("One bad path to it would look the same.");
        }
        return true;
    }

    /** A host's own link spares none of the connections that use it alike. */
    private static boolean losesEvenly(Address host, List<Flow> own) {
        Map<List<Object>, List<LossCount>> alike = new HashMap<>();
        for (Flow flow : own) {
            Leg leg = flow.leg();
            alike.computeIfAbsent(
                            List.of(
                                    leg.source().equals(host),
                                    leg.side().operations().get(0).kind()),
                            unused -> new ArrayList<>())
                    .add(flow.count());
        }
        for (List<LossCount> parts : alike.values()) {
            LossCount all = parts.stream().reduce(LossCount.NONE, LossCount::plus);
            double spared = parts.stream()
                    .filter(part -> part.losses() == 0)
                    .mapToDouble(part -> part.packets() * all.rate())
                    .sum();
            if (spared >= 0.25 * (double) all.losses()
                    && LossCount.isBeyondChance(LossCount.disparity(parts), parts.size() - 1, 2.5)) {
                return false;
            }
        }
        return true;
    }

    private boolean checkPair(List<Flow> own) {
        Leg worst = Collections.max(
                        own, Comparator.comparingLong(flow -> flow.count().losses()))
                .leg();
        List<Address> ends = List.of(worst.source(), worst.destination());
        Draft finding = report(
                        own,
                        "Between " + ends.get(0).label() + " and " + ends.get(1).label())
                .detail("hosts", ends.stream().map(Address::toString).toList());
        List<Address> open =
                ends.stream().filter(host -> !isCleanElsewhere(host, own)).toList();
        // Without a clock, a resend that crossed its reply looks like a lost reply.
        List<Address> near = ends.stream()
                .filter(host -> worst.of().durationNanos() > 0 && shareNear(host, own) >= 0.7)
                .toList();
        near.forEach(host -> finding.append("The loss lies between the capture point and %s.", host.label()));
        List<Address> culprits = open.isEmpty() ? ends : open.size() == 1 ? open : near;
        // A bad path strikes other pairs too, and among few of them chance can give one most of the loss.
        boolean othersLose = !worst.isBridged()
                && sum(own).losses()
                        < (flows.size() < 2 * SPARED ? 0.9 : 0.5)
                                * (double) sum(flows).losses();
        if (othersLose || !rulesOutPath(own) || !losesEvenly(ends.get(0), own)) {
            finding.append("One bad path between them would look the same.");
            return true;
        }
        for (Address culprit : culprits) {
            hosts.of(culprit).named.add(Rule.LOSS_OUTLIER);
            finding.blame(culprit);
        }
        return true;
    }

    /** Whether a host, in the part that it plays on the lossy connections, loses next to nothing with its other peers. */
    private boolean isCleanElsewhere(Address host, List<Flow> own) {
        Leg worst = Collections.max(
                        own, Comparator.comparingLong(flow -> flow.count().losses()))
                .leg();
        Predicate<Flow> samePart = flow -> flow.touches(host)
                && flow.leg().source().equals(host) == worst.source().equals(host)
                && flow.leg()
                        .side()
                        .operations()
                        .get(0)
                        .kind()
                        .equals(worst.side().operations().get(0).kind());
        LossCount here = sum(own.stream().filter(samePart).toList());
        LossCount others = sum(flows.stream().filter(samePart).toList()).minus(here);
        return here.rate() * others.packets() >= EXPECTED && lossesElsewhere(host, own) == 0;
    }

    /** With its other peers, if that is more than the rest of the fabric's rate explains. */
    private long lossesElsewhere(Address host, List<Flow> own) {
        LossCount all = sum(flows.stream().filter(flow -> flow.touches(host)).toList());
        LossCount others = all.minus(sum(own));
        return (double) others.losses() > 1 + 2 * sum(flows).minus(all).rate() * others.packets() ? others.losses() : 0;
    }

    private boolean rulesOutPath(List<Flow> own) {
        List<Flow> lossy = lossy(own);
        // Both directions of a connection often hash to the same path.
        long paths = lossy.stream().map(flow -> flow.leg().port()).distinct().count();
        long spared = connectionsOf(flows) - connectionsOf(own);
        return lossy.stream().allMatch(flow -> flow.leg().isBridged())
                || paths > Thresholds.PEERS
                || paths * spared >= SPARED;
    }

    private static long connectionsOf(List<Flow> flows) {
        return flows.stream()
                .mapToInt(flow -> flow.leg().connection())
                .distinct()
                .count();
    }

    /** Of the losses whose side of the capture point is known. */
    private static double shareNear(Address host, List<Flow> own) {
        // A timer also runs out for a last packet that never reached the capture point, so it counts only where little
        // else does.
        long byTimer = own.stream()
                .mapToLong(flow -> flow.leg().sent().losses().of(Loss.NEAR_RESPONDER))
                .sum();
        boolean enoughElse = sum(own).losses() - byTimer >= Math.max(Thresholds.LOSSY_RETRIES / 2, byTimer / 4);
        double near = 0;
        long placed = 0;
        for (Flow flow : own) {
            for (Loss loss : Loss.values()) {
                long count = loss == Loss.NEAR_RESPONDER && enoughElse
                        ? 0
                        : flow.leg().sent().losses().of(loss);
                placed += loss.isNearRequester() || loss.isNearResponder() ? count : 0;
                // A packet that the capture lacks may have passed all the same, if it lacks others too.
                boolean unseen = !flow.leg().whole()
                        && (loss == Loss.REQUEST_NEAR_REQUESTER || loss == Loss.REPLY_NEAR_RESPONDER);
                boolean here = flow.leg().source().equals(host) ? loss.isNearRequester() : loss.isNearResponder();
                near += !here ? 0 : unseen ? 0.8 * (double) Math.max(0, count - 2) : (double) count;
            }
        }
        return placed == 0 ? 0 : near / (double) placed;
    }

    private Draft report(List<Flow> own, String where) {
        Draft first = null;
        long micros = 0;
        long packets = 0;
        long replies = 0;
        for (Flow flow : own) {
            Leg leg = flow.leg();
            Draft retries = leg.sent().retries() == 0 ? null : leg.finding(Rule.RETRANSMISSION);
            first = retries != null && (first == null || retries.frame() < first.frame()) ? retries : first;
            micros += leg.retryMicros();
            packets += leg.sent().packets()
                    + (leg.back().split().isEmpty() ? leg.back().packets() : 0);
            replies += Stream.of(Loss.values())
                    .filter(Loss::isOfReply)
                    .mapToLong(leg.sent().losses()::of)
                    .sum();
        }
        long retries = sum(own).losses();
        Sent.Span start = own.get(0).leg().sent().active();
        Draft finding = subjects.of(where)
                .raise(
                        Rule.LOSS_OUTLIER,
                        first == null ? start.frame() : first.frame(),
                        "%s are %d of the capture's %d retries, and %s of its packets.",
                        where,
                        retries,
                        hosts.all().retries,
                        Words.percent(packets, hosts.all().packets))
                .at(first == null ? start.from() : first.time())
                .total(Ranking.TIME_LOST, micros);
        Leg.name(finding, lossy(own).stream().map(Flow::leg));
        return 2 * replies > retries ? finding.append("Most of what is lost are replies.") : finding;
    }

    static String listPorts(List<Leg> legs) {
        List<String> ports =
                legs.stream().map(leg -> String.valueOf(leg.port())).distinct().toList();
        return String.join(", ", ports.subList(0, Math.min(LISTED_PORTS, ports.size())))
                + (ports.size() > LISTED_PORTS ? " and " + (ports.size() - LISTED_PORTS) + " more" : "");
    }

    private static List<Flow> lossy(List<Flow> flows) {
        return flows.stream().filter(flow -> flow.count().losses() > 0).toList();
    }

    private static LossCount sum(List<Flow> flows) {
        return flows.stream().map(Flow::count).reduce(LossCount.NONE, LossCount::plus);
    }
}
