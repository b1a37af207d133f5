package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.FrameSink;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.PacketDecoder;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares captures from the two ends of a path. A packet is known again by its transport headers, length and IPv4
 * Identification, none of which the path may change. The clocks need not agree: their offset is taken from packets that both saw once.
 */
final class TwoEnds {
    static final int MOST_PACKETS = 5_000_000;
    private static final int MOST_LISTED = 10_000;

    /** One direction between two hosts, as each capture saw it. */
    private record Hosts(Address source, Address destination, List<Seen> here, List<Seen> there) {}

    private final Map<List<Address>, Hosts> directions = new LinkedHashMap<>();
    private final Findings findings;
    private final List<Report.Lost> lost = new ArrayList<>();
    private final Set<Integer> overtakenPsns = new HashSet<>();
    private final Span here = new Span();
    private final Span there = new Span();
    private long matched;
    private long lostCount;
    private long reordered;
    private long missed;

    private static final class Span {
        long packets;
        long first = Long.MAX_VALUE;
        long last = Long.MIN_VALUE;
    }

    private TwoEnds(Findings findings) {
        this.findings = findings;
    }

    static TwoEnds readOtherEnd(FrameSource source, Findings findings) throws IOException {
        TwoEnds ends = new TwoEnds(findings);
        PacketDecoder decoder = new PacketDecoder();
        FrameSink sink = packet -> ends.add(packet, false);
        try {
            for (long number = 1; source.next(); number++) {
                decoder.decode(source, number, sink);
            }
        } catch (DamagedCaptureException e) {
            findings.sheetFor(ends)
                    .raise(
                            Rule.CAPTURE_TRUNCATED,
                            1,
                            "%s. The other end's capture is used up to there.",
                            String.valueOf(e.getMessage()))
                    .detail("offset", e.offset());
        }
        if (ends.there.packets == 0) {
            throw new IOException("the capture from the other end has no RoCE packets");
        }
        return ends;
    }

    void addFromThisEnd(Packet packet) {
        add(packet, true);
    }

    private void add(Packet packet, boolean thisEnd) {
        Span span = thisEnd ? here : there;
        if (++span.packets > MOST_PACKETS) {
            throw new IllegalArgumentException("two ends can be compared up to " + MOST_PACKETS
                    + " packets each; cut both captures to the time in question");
        }
        span.first = Math.min(span.first, packet.time);
        span.last = Math.max(span.last, packet.time);
        if (packet.destinationQp >= 0) {
            Hosts hosts = directions.computeIfAbsent(
                    List.of(Address.sourceOf(packet), Address.destinationOf(packet)),
                    key -> new Hosts(key.get(0), key.get(1), new ArrayList<>(), new ArrayList<>()));
            (thisEnd ? hosts.here() : hosts.there()).add(new Seen(packet));
        }
    }

    Report.BetweenEnds compare() {
        IdentityHashMap<Hosts, Long> delays = new IdentityHashMap<>();
        for (Hosts hosts : directions.values()) {
            Long delay = Seen.match(hosts.here(), hosts.there());
            matched += hosts.here().stream().filter(seen -> seen.twin != null).count();
            if (delay != null) {
                delays.put(hosts, delay);
            }
        }
        for (Hosts hosts : directions.values()) {
            Hosts back = directions.get(List.of(hosts.destination(), hosts.source()));
            Long delay = delays.get(hosts);
            Long backDelay = delays.get(back);
            Long offset = delay != null ? delay : backDelay;
            if (offset != null) {
                judge(hosts, back, passesHereFirst(hosts, delay, backDelay), offset);
            }
        }
        if (matched == 0) {
            throw new IllegalArgumentException(
                    "the two captures have no RoCE packet in common, so they are not of the same traffic");
        }
        report();
        return new Report.BetweenEnds(matched, lostCount, reordered, missed, List.copyOf(lost));
    }

    /** The direction that leaves from this end takes longer to show at the other than the direction that arrives. */
    private static boolean passesHereFirst(Hosts hosts, @Nullable Long delay, @Nullable Long backDelay) {
        if (delay != null && backDelay != null && !delay.equals(backDelay)) {
            return delay > backDelay;
        }
        return hosts.here().size() >= hosts.there().size();
    }

    private void judge(Hosts hosts, @Nullable Hosts back, boolean hereFirst, long delay) {
        List<Seen> upstream = hereFirst ? hosts.here() : hosts.there();
        Span downstream = hereFirst ? there : here;
        long shift = hereFirst ? delay : -delay;
        Map<Long, Long> lastSent = new HashMap<>();
        Map<Integer, Long> lastArrived = new HashMap<>();
        for (Seen seen : upstream) {
            lastSent.put(seen.request(), seen.frame);
            if (seen.twin != null) {
                lastArrived.put(seen.qp, seen.frame);
            }
        }
        Set<Integer> askedAgain = new HashSet<>();
        if (back != null) {
            Stream.concat(back.here().stream(), back.there().stream())
                    .filter(seen -> seen.sequenceNak)
                    .forEach(seen -> askedAgain.add(seen.psn));
        }
        Set<Long> resent = new HashSet<>();
        for (Seen seen : upstream) {
            if (seen.twin != null) {
                continue;
            }
            if (lastSent.getOrDefault(seen.request(), 0L) > seen.frame) {
                resent.add(seen.request());
            }
            long due = seen.time + shift;
            Opcode opcode = Opcode.of(seen.code);
            boolean mustBeResent = opcode.kind().isRequest()
                    && opcode.transport() != Transport.UC
                    && opcode.transport() != Transport.UD;
            boolean passed = mustBeResent
                    && !askedAgain.contains(seen.psn)
                    && lastArrived.getOrDefault(seen.qp, 0L) > seen.frame;
            boolean watched = due >= downstream.first && due <= downstream.last;
            if ((mustBeResent && resent.contains(seen.request())) || (watched && !passed)) {
                lose(seen, hosts, hereFirst);
            } else if (watched) {
                missed++;
            }
        }
        countOvertaken(hereFirst ? hosts.there() : hosts.here(), hereFirst ? here : there, shift);
    }

    private void countOvertaken(List<Seen> downstream, Span upstream, long shift) {
        Map<Integer, Long> latestSent = new HashMap<>();
        for (Seen seen : downstream) {
            Seen sent = seen.twin;
            if (sent == null) {
                missed += seen.time - shift >= upstream.first && seen.time - shift <= upstream.last ? 1 : 0;
            } else if (latestSent.merge(seen.qp, sent.frame, Math::max) > sent.frame) {
                overtakenPsns.add(seen.psn);
                reordered++;
                long frame = upstream == here ? sent.frame : seen.frame;
                findings.sheetFor(this)
                        .raise(
                                Rule.REORDERED,
                                frame,
                                "PSN %d was overtaken between the two capture points; it was not lost.",
                                seen.psn);
            }
        }
    }

    private void lose(Seen seen, Hosts hosts, boolean seenHere) {
        lostCount++;
        if (lost.size() < MOST_LISTED) {
            lost.add(new Report.Lost(
                    seenHere ? "this" : "other",
                    seen.frame,
                    hosts.source().toString(),
                    hosts.destination().toString(),
                    seen.qp,
                    Opcode.of(seen.code).toString(),
                    seen.psn));
        }
    }

    private void report() {
        if (lost.isEmpty()) {
            return;
        }
        lost.sort(Comparator.comparing(Report.Lost::seenIn).reversed().thenComparingLong(Report.Lost::frame));
        Report.Lost first = lost.get(0);
        boolean seenHere = first.seenIn().equals("this");
        Draft finding = findings.sheetFor(this)
                .raise(
                        Rule.LOST_BETWEEN_ENDS,
                        seenHere ? first.frame() : 1,
                        "%s never got from one capture point to the other. The first is %s with PSN %d from %s, frame %d of %s capture.",
                        Words.count(lostCount, "packet"),
                        first.opcode(),
                        first.psn(),
                        first.source(),
                        first.frame(),
                        seenHere ? "this" : "the other");
        finding.times(lostCount);
        lost.stream()
                .filter(packet -> packet.seenIn().equals("this"))
                .limit(16)
                .forEach(packet -> finding.evidence(packet.frame()));
    }

    /** Gives reordering as the cause where a NAK or a retry is for a packet that the other end shows was only late. */
    List<Finding> withReorderingNamed(List<Finding> found) {
        return found.stream().map(this::withReorderingNamed).toList();
    }

    private Finding withReorderingNamed(Finding finding) {
        Object psn = finding.details().get("psn");
        boolean aboutLoss = finding.rule() == Rule.NAK_SEQUENCE || finding.rule() == Rule.RETRANSMISSION;
        if (!aboutLoss
                || finding.cause() != null
                || !(psn instanceof Integer number && overtakenPsns.contains(number))) {
            return finding;
        }
        return new Finding(
                finding.rule(),
                finding.severity(),
                finding.frame(),
                finding.count(),
                finding.evidence(),
                finding.connection(),
                finding.message(),
                Cause.REORDERING,
                List.of(),
                "The two captures show that PSN " + psn + " was overtaken, not lost.",
                finding.details());
    }
}
