package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Vantage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the receivers that many senders congest, and those that ignore marks. */
final class CongestionRules {
    /** At this share of its earlier pace or below, a sender has slowed by more than a mirror's jitter. */
    static final double SLOWED = 0.9;

    private final Hosts hosts;
    private final Subjects subjects;
    private final Set<Draft> folded;

    /** Adds to {@code folded} the findings of single connections that it has merged into one for their event. */
    CongestionRules(Hosts hosts, Subjects subjects, Set<Draft> folded) {
        this.hosts = hosts;
        this.subjects = subjects;
        this.folded = folded;
    }

    void check(Host receiver) {
        List<Leg> marked = new ArrayList<>();
        for (Leg leg : receiver.inbound) {
            if (leg.sent().ecnMarked() > 0) {
                marked.add(leg);
            }
        }
        if (!marked.isEmpty()) {
            checkIncast(receiver, marked);
            checkCnps(receiver, marked);
        }
    }

    private void checkIncast(Host receiver, List<Leg> marked) {
        Set<Host> senders = new LinkedHashSet<>();
        marked.forEach(leg -> senders.add(hosts.of(leg.source())));
        long marks = receiver.received.marks;
        long packetsHere = 0;
        long marksElsewhere = 0;
        long packetsElsewhere = 0;
        for (Host sender : senders) {
            Totals here = sender.sentTo.getOrDefault(receiver, new Totals());
            packetsHere += here.packets;
            marksElsewhere += sender.sent.marks - here.marks;
            packetsElsewhere += sender.sent.packets - here.packets;
        }
        if (marks < Thresholds.INCAST_MARKS
                || (double) marks * packetsElsewhere < (double) Thresholds.INCAST_FACTOR * marksElsewhere * packetsHere
                || mostAtOnce(marked) < Thresholds.INCAST_SENDERS) {
            return;
        }
        receiver.named.add(Rule.INCAST);
        Draft finding = subjects.of(receiver)
                .raise(
                        Rule.INCAST,
                        firstMark(marked),
                        "%d hosts congest %s. %s of their packets to it are marked, on %s, and it sent %s.",
                        senders.size(),
                        receiver,
                        Words.percent(marks, packetsHere),
                        Words.count(marked.size(), "connection"),
                        Words.count(receiver.sent.cnps, "CNP"))
                .detail("senders", senders.size());
        weigh(finding, receiver, marked);
        String reaction = describeReaction(marked);
        if (!reaction.isEmpty()) {
            finding.append("%s", reaction);
        }
        if (receiver.received.lost > 0) {
            finding.append("They had to resend %s.", Words.count(receiver.received.lost, "packet"));
        }
        fold(receiver, marked);
    }

    private void checkCnps(Host receiver, List<Leg> marked) {
        long marks = 0;
        for (Leg leg : marked) {
            marks += leg.whole()
                            && leg.back().packets() > 0
                            && leg.back().active().to() >= leg.sent().marking().from()
                    ? leg.sent().ecnMarked()
                    : 0;
        }
        if (receiver.sent.cnps == 0 && marks >= Thresholds.IGNORED_MARKS) {
            receiver.named.add(Rule.ECN_IGNORED);
            Draft finding = subjects.of(receiver)
                    .raise(
                            Rule.ECN_IGNORED,
                            firstMark(marked),
                            "%s answers %s with no CNP. Its other replies are in the capture, so its senders are never told to slow down.",
                            receiver,
                            Words.count(receiver.received.marks, "ECN mark"));
            weigh(finding, receiver, marked);
            fold(receiver, marked);
        }
    }

    private static void weigh(Draft finding, Host receiver, List<Leg> marked) {
        Leg.name(finding, marked.stream());
        long from = marked.stream()
                .mapToLong(leg -> leg.sent().marking().from())
                .min()
                .orElseThrow();
        long to = marked.stream()
                .mapToLong(leg -> leg.sent().marking().to())
                .max()
                .orElseThrow();
        finding.at(from)
                .blame(receiver.address)
                .detail("receiver", receiver.address.toString())
                .total(Ranking.CONGESTED, (to - from) / 1000)
                .total(
                        Ranking.TIME_LOST,
                        receiver.inbound.stream().mapToLong(Leg::retryMicros).sum());
    }

    /** Empty where no connection shows its pace both before and after CNPs. */
    static String describeReaction(List<Leg> legs) {
        int measured = 0;
        int slowed = 0;
        for (Leg leg : legs) {
            Double pace = leg.side().paceAfterCnps();
            measured += pace == null ? 0 : 1;
            slowed += pace != null && pace <= SLOWED ? 1 : 0;
        }
        return measured == 0
                ? ""
                : "After CNPs, " + slowed + " of " + Words.count(measured, "measured QP") + " slowed down.";
    }

    private void fold(Host receiver, List<Leg> marked) {
        for (int i = 0; marked.size() > 1 && i < marked.size(); i++) {
            for (Draft finding : marked.get(i).findings()) {
                if ((finding.rule() == Rule.ECN_MARKED || finding.rule() == Rule.CNP)
                        && !finding.isMerged()
                        && folded.add(finding)) {
                    subjects.of(receiver).absorb(List.of(finding.total("connections", 1)));
                }
            }
        }
    }

    private static long firstMark(List<Leg> marked) {
        return marked.stream()
                .mapToLong(leg -> leg.sent().marking().frame())
                .min()
                .orElseThrow();
    }

    /** How many hosts are marked at one time. A queue that marks lasts for about a millisecond. */
    private static int mostAtOnce(List<Leg> marked) {
        record Change(long time, Address host, int step) {}
        List<Change> changes = new ArrayList<>();
        for (Leg leg : marked) {
            changes.add(new Change(leg.sent().marking().from(), leg.source(), 1));
            changes.add(new Change(
                    Math.max(leg.sent().marking().from(), leg.sent().marking().to()) + Vantage.MILLISECOND,
                    leg.source(),
                    -1));
        }
        changes.sort(Comparator.comparingLong(Change::time));
        Map<Address, Integer> open = new HashMap<>();
        int most = 0;
        for (Change change : changes) {
            open.merge(change.host(), change.step(), (count, step) -> count + step == 0 ? null : count + step);
            most = Math.max(most, open.size());
        }
        return most;
    }
}
