package io.roce4j.analyzer.internal.ends;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Transport;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.IntHashSet;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongHashSet;

/** Tells the packets that were lost between two capture points from those that were late, or that a capture missed. */
final class Losses {
    private static final int MOST_LISTED = 10_000;

    /** Of each kind of thing that is remembered. */
    private static final int MOST_KEPT = 200_000;

    /** Seen upstream only. What follows it tells whether it was lost. */
    private static final class Suspect {
        private final Report.Lost packet;
        private final Direction direction;
        private final long request;
        private final long flow;
        private final boolean mustBeResent;
        private final boolean watched;
        private boolean resent;

        Suspect(Seen seen, Direction direction, String source, String destination, boolean watched) {
            Opcode opcode = seen.opcode();
            packet = new Report.Lost(
                    seen.isHere() ? "this" : "other",
                    seen.frame(),
                    source,
                    destination,
                    seen.qp(),
                    opcode.toString(),
                    seen.psn());
            this.direction = direction;
            this.watched = watched;
            request = seen.request();
            flow = seen.flow();
            mustBeResent = opcode.kind().isRequest()
                    && opcode.transport() != Transport.UC
                    && opcode.transport() != Transport.UD;
        }
    }

    private final List<Direction> directions;
    private final Spool here;
    private final Spool there;
    private final Findings findings;
    private final Map<Address, String> names = new HashMap<>();
    private final ArrayDeque<Suspect> suspects = new ArrayDeque<>();
    private final Long2ObjectHashMap<Suspect> byRequest = new Long2ObjectHashMap<>();

    /** By flow, the upstream frame of the latest packet that arrived: as sent, and as received. */
    private final Long2LongHashMap lastArrived = new Long2LongHashMap(0);

    private final Long2LongHashMap latestSent = new Long2LongHashMap(0);
    private final LongHashSet askedAgain = new LongHashSet();
    private final IntHashSet overtakenPsns = new IntHashSet();
    private final List<Report.Lost> lost = new ArrayList<>();
    private long matched;
    private long lostCount;
    private long reordered;
    private long missed;

    Losses(List<Direction> directions, Spool here, Spool there, Findings findings) {
        this.directions = directions;
        this.here = here;
        this.there = there;
        this.findings = findings;
    }

    boolean wasOvertaken(int psn) {
        return overtakenPsns.contains(psn);
    }

    /** Takes each capture's packets in its order. */
    void accept(Seen seen) {
        Direction direction = directions.get(seen.direction());
        Long delay = direction.delay();
        matched += seen.isHere() && seen.twinFrame() != 0 ? 1 : 0;
        if (seen.isSequenceNak()) {
            askedAgain.add(((long) direction.back() << 24) | seen.psn());
        }
        if (delay == null) {
            return;
        }
        boolean watched = seen.isHere() ? there.covers(seen.time() + delay) : here.covers(seen.time() - delay);
        if (seen.isHere() == direction.passesHereFirst()) {
            acceptUpstream(seen, direction, watched);
        } else if (seen.twinFrame() != 0) {
            checkOrder(seen);
        } else {
            missed += watched ? 1 : 0;
        }
        if (Math.max(askedAgain.size(), Math.max(lastArrived.size(), latestSent.size())) > MOST_KEPT) {
            decideAll();
        }
    }

    Report.BetweenEnds close() {
        decideAll();
        lost.sort(Comparator.comparing(Report.Lost::seenIn).reversed().thenComparingLong(Report.Lost::frame));
        if (!lost.isEmpty()) {
            report(lost.get(0));
        }
        return new Report.BetweenEnds(matched, lostCount, reordered, missed, List.copyOf(lost));
    }

    private void acceptUpstream(Seen seen, Direction direction, boolean watched) {
        Suspect earlier = byRequest.get(seen.request());
        if (earlier != null) {
            earlier.resent = true;
        }
        if (seen.twinFrame() != 0) {
            lastArrived.put(seen.flow(), seen.frame());
            return;
        }
        Suspect suspect = new Suspect(
                seen,
                direction,
                names.computeIfAbsent(direction.source(), Address::toString),
                names.computeIfAbsent(direction.destination(), Address::toString),
                watched);
        suspect.resent = earlier != null;
        suspects.add(suspect);
        byRequest.put(seen.request(), suspect);
        if (suspects.size() > MOST_KEPT) {
            decide(suspects.remove());
        }
    }

    private void checkOrder(Seen arrival) {
        if (latestSent.get(arrival.flow()) < arrival.twinFrame()) {
            latestSent.put(arrival.flow(), arrival.twinFrame());
            return;
        }
        reordered++;
        if (overtakenPsns.size() < MOST_KEPT) {
            overtakenPsns.add(arrival.psn());
        }
        findings.raise(
                Rule.REORDERED,
                arrival.isHere() ? arrival.frame() : arrival.twinFrame(),
                "PSN %d was overtaken between the two capture points; it was not lost.",
                arrival.psn());
    }

    private void decideAll() {
        while (!suspects.isEmpty()) {
            decide(suspects.remove());
        }
        askedAgain.clear();
        lastArrived.clear();
        latestSent.clear();
    }

    private void decide(Suspect suspect) {
        if (byRequest.get(suspect.request) == suspect) {
            byRequest.remove(suspect.request);
        }
        boolean passed = suspect.mustBeResent
                && !askedAgain.contains(((long) suspect.direction.index() << 24) | suspect.packet.psn())
                && lastArrived.get(suspect.flow) > suspect.packet.frame();
        if ((suspect.mustBeResent && suspect.resent) || (suspect.watched && !passed)) {
            if (lostCount++ < MOST_LISTED) {
                lost.add(suspect.packet);
            }
        } else if (suspect.watched) {
            missed++;
        }
    }

    private void report(Report.Lost first) {
        boolean seenHere = first.seenIn().equals("this");
        Draft finding = findings.raise(
                        Rule.LOST_BETWEEN_ENDS,
                        seenHere ? first.frame() : 1,
                        "%s never got from one capture point to the other. The first is %s with PSN %d from %s, frame %d of %s capture.",
                        Words.count(lostCount, "packet"),
                        first.opcode(),
                        first.psn(),
                        first.source(),
                        first.frame(),
                        seenHere ? "this" : "the other")
                .times(lostCount);
        lost.stream()
                .filter(packet -> packet.seenIn().equals("this"))
                .limit(16)
                .forEach(packet -> finding.evidence(packet.frame()));
    }
}
