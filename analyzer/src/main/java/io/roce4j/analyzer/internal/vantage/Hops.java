package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.vantage.Suspect.Fate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.IntHashSet;

/** Sums up what happened between the points, and words it. */
final class Hops {
    private static final int MOST_LISTED = 10_000;
    private static final int MOST_OVERTAKEN = 200_000;
    private static final int MOST_EVIDENCE = 16;

    private record Hop(Point after, Point before) {}

    private final boolean merged;
    private final Map<Hop, long[]> fates = new LinkedHashMap<>();

    /** The first of each fate that may count as lost. */
    private final List<Suspect> listed = new ArrayList<>();

    private final int[] listedByFate = new int[Fate.values().length];
    private final IntHashSet overtakenPsns = new IntHashSet();
    private long matched;
    private long reordered;
    private long firstOvertakenFrame;
    private int firstOvertakenPsn;

    /** Unless the points are {@code merged}, frames are numbered by each of two ends. */
    Hops(boolean merged) {
        this.merged = merged;
    }

    void count(Sighting packet) {
        matched += packet.seenAt == packet.firstBit ? 0 : 1;
        if (packet.overtaken) {
            if (reordered++ == 0) {
                firstOvertakenFrame = packet.frame;
                firstOvertakenPsn = packet.psn;
            }
            if (overtakenPsns.size() < MOST_OVERTAKEN) {
                overtakenPsns.add(packet.psn);
            }
        }
    }

    void add(Suspect suspect) {
        Fate fate = suspect.settle();
        if (fate == Fate.ARRIVED || fate == Fate.UNWATCHED) {
            suspect.before.missed += fate == Fate.ARRIVED ? 1 : 0;
            return;
        }
        fates.computeIfAbsent(new Hop(suspect.after, suspect.before), hop -> new long[Fate.values().length])[
                fate.ordinal()]++;
        if (listedByFate[fate.ordinal()] < MOST_LISTED) {
            listedByFate[fate.ordinal()]++;
            listed.add(suspect);
        }
    }

    /**
     * Without proof, a packet is lost only where the capture that lacks it was never seen to miss a frame. Whoever
     * names another end asks for each such packet, also for an ACK that nobody missed.
     */
    private boolean countsAsLost(Hop hop, Fate fate) {
        return fate == Fate.LOST
                || (hop.before.missed == 0
                        && (!merged || fate == Fate.UNRELIABLE || (fate == Fate.OPEN && countOf(hop, Fate.LOST) > 0)));
    }

    private long countOf(Hop hop, Fate fate) {
        long[] counts = fates.get(hop);
        return counts == null ? 0 : counts[fate.ordinal()];
    }

    Report.BetweenEnds report(List<Point> points, Findings findings) {
        List<Report.Hop> hops = fates.keySet().stream()
                .map(this::describe)
                .sorted(Comparator.comparingLong(Report.Hop::lost)
                        .thenComparingLong(Report.Hop::undecided)
                        .reversed())
                .toList();
        List<Report.Lost> lost = listed.stream()
                .filter(suspect -> countsAsLost(new Hop(suspect.after, suspect.before), suspect.settle()))
                .map(this::describe)
                .sorted(Comparator.comparing(Report.Lost::seenIn).reversed().thenComparingLong(Report.Lost::frame))
                .limit(MOST_LISTED)
                .toList();
        long lostCount = hops.stream().mapToLong(Report.Hop::lost).sum();
        if (!lost.isEmpty()) {
            raiseLost(findings, lostCount, hops.get(0), lost);
        }
        if (reordered > 0) {
            findings.raise(
                            Rule.REORDERED,
                            firstOvertakenFrame,
                            "PSN %d was overtaken between two capture points; it was not lost.",
                            firstOvertakenPsn)
                    .times(reordered);
        }
        return new Report.BetweenEnds(
                matched,
                lostCount,
                reordered,
                points.stream().mapToLong(point -> point.missed).sum(),
                hops.stream().mapToLong(Report.Hop::undecided).sum(),
                points.stream().map(Point::describe).toList(),
                hops,
                lost);
    }

    void nameReordering(Draft finding) {
        boolean aboutLoss = finding.rule() == Rule.NAK_SEQUENCE || finding.rule() == Rule.RETRANSMISSION;
        if (aboutLoss
                && !finding.hasCause()
                && finding.detailOf("psn") instanceof Integer psn
                && overtakenPsns.contains(psn.intValue())) {
            finding.cause(Cause.REORDERING, "The captures show that PSN " + psn + " was overtaken, not lost.");
        }
    }

    private Report.Hop describe(Hop hop) {
        long[] lostAndUndecided = new long[2];
        for (Fate fate : Fate.values()) {
            lostAndUndecided[countsAsLost(hop, fate) ? 0 : 1] += countOf(hop, fate);
        }
        return new Report.Hop(hop.after.name, hop.before.name, lostAndUndecided[0], lostAndUndecided[1]);
    }

    private Report.Lost describe(Suspect suspect) {
        return new Report.Lost(
                merged ? TwoEnds.THIS : suspect.after.name,
                suspect.frame,
                suspect.path.source.toString(),
                suspect.path.destination.toString(),
                suspect.path.qp,
                suspect.opcode.toString(),
                suspect.psn,
                suspect.after.name,
                suspect.before.name);
    }

    private void raiseLost(Findings findings, long count, Report.Hop worst, List<Report.Lost> lost) {
        Report.Lost first = lost.get(0);
        boolean seenHere = first.seenIn().equals(TwoEnds.THIS);
        String where = !merged
                ? "never got from one capture point to the other"
                : (worst.lost() == count ? "vanished" : "vanished, " + worst.lost() + " of them") + " after "
                        + worst.after() + " and before " + worst.before();
        Draft finding = findings.raise(
                        Rule.LOST_BETWEEN_ENDS,
                        seenHere ? first.frame() : 1,
                        "%s %s. The first is %s with PSN %d from %s, frame %d of %s capture.",
                        Words.count(count, "packet"),
                        where,
                        first.opcode(),
                        first.psn(),
                        first.source(),
                        first.frame(),
                        seenHere ? "this" : "the other")
                .detail("after", worst.after())
                .detail("before", worst.before())
                .times(count);
        lost.stream()
                .filter(packet -> packet.seenIn().equals(TwoEnds.THIS))
                .limit(MOST_EVIDENCE)
                .forEach(packet -> finding.evidence(packet.frame()));
    }
}
