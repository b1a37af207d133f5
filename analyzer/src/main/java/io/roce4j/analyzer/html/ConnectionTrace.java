package io.roce4j.analyzer.html;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.notes.Occurrence;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** Follows one connection closely: its plots, its handshake, its first and last packets, and those around findings. */
final class ConnectionTrace {
    private static final int MOST_CM_MESSAGES = 24;

    private final Connection connection;
    private final int firstPackets;
    private final Timeline timeline;
    private final PsnPlot requestsOfA;
    private final PsnPlot requestsOfB;
    private final List<KeptPacket> kept = new ArrayList<>();
    private final Map<CmType, CmMessage> handshake = new EnumMap<>(CmType.class);
    private final Map<Rule, Occurrences> findings = new EnumMap<>(Rule.class);

    /** The latest packets, in the capture's order. */
    private final List<KeptPacket> recent = new ArrayList<>();

    /** Excerpts that still want packets, with the index of the last that each wants. */
    private final Map<Excerpt, Long> open = new HashMap<>();

    /** By the frames of commands, how many packets are shown from there on. */
    private final Long2LongHashMap commandFrames = new Long2LongHashMap(0);

    private long shownBefore;
    private int mostRecent;
    private int cmMessages;
    private long index;

    ConnectionTrace(Connection connection, int points, int firstPackets) {
        this.connection = connection;
        this.firstPackets = firstPackets;
        timeline = new Timeline(connection.durationNanos(), connection.packets());
        requestsOfA = new PsnPlot(connection.durationNanos(), points);
        requestsOfB = new PsnPlot(connection.durationNanos(), points);
    }

    Connection connection() {
        return connection;
    }

    void expect(Occurrences finding, int recentPackets) {
        findings.put(finding.finding().rule(), finding);
        mostRecent = Math.max(mostRecent, finding.repeats() ? recentPackets : Limits.NEIGHBOURS + 1);
    }

    void expect(CommandReport.Command command, int packets) {
        commandFrames.put(command.completionFrame(), 1);
        command.transferFrames().forEach(transfer -> commandFrames.put(transfer.longValue(), 1));
        commandFrames.put(command.frame(), Math.max(1, Math.min(packets, command.completionFrame() - command.frame())));
    }

    void add(ObservedPacket packet, long nanos, KeptPacket.Place place, boolean isNew, Frame frame) {
        if (index == 0) {
            timeline.startAt(nanos);
        }
        timeline.add(nanos, packet, place.fromA(), isNew);
        (place.fromA() == packet.opcode().kind().isRequest() ? requestsOfA : requestsOfB).add(nanos, packet);
        if (place.index() == index) {
            return; // A later packet of a frame that offloading merged.
        }
        index = place.index();
        long left = connection.packets() - index;
        shownBefore = Math.max(shownBefore, index + commandFrames.get(packet.frame()));
        boolean isAtAnEnd = firstPackets > 0 && (index <= firstPackets || (left >= 0 && left < Limits.LAST_PACKETS));
        boolean isShown = isAtAnEnd || index < shownBefore;
        if (isShown || mostRecent > 0) {
            keep(KeptPacket.of(packet, nanos, place, frame), isShown);
        }
    }

    private void keep(KeptPacket packet, boolean isShown) {
        if (isShown) {
            kept.add(packet);
        }
        if (!open.isEmpty()) {
            open.keySet().forEach(excerpt -> excerpt.add(packet));
            open.values().removeIf(last -> last <= index);
        }
        if (recent.size() >= 2 * mostRecent) {
            recent.subList(0, recent.size() - mostRecent).clear();
        }
        recent.add(packet);
    }

    void addCm(CmMessage message, ObservedPacket packet, long nanos, Frame frame) {
        handshake.putIfAbsent(message.type(), message);
        if (cmMessages++ < MOST_CM_MESSAGES) {
            kept.add(KeptPacket.of(
                    packet, nanos, new KeptPacket.Place(connection.id(), isFromA(message, packet), 0), frame));
        }
    }

    private boolean isFromA(CmMessage message, ObservedPacket packet) {
        CmMessage request = handshake.get(CmType.REQ);
        if (request == null || !connection.a().address().equals(connection.b().address())) {
            return connection.a().address().equals(packet.source());
        }
        boolean fromActive = message.localId() == request.localId();
        return fromActive == Objects.equals(connection.a().qp(), request.getInt(CmField.REQ_QPN));
    }

    /** The first occurrence of a rule, if it gets ladders for later ones. */
    @Nullable
    Occurrence firstOf(Rule rule) {
        Occurrences finding = findings.get(rule);
        return finding == null || !finding.repeats() ? null : finding.first().occurrence();
    }

    void onOccurrence(Occurrence occurrence) {
        Occurrences finding = findings.get(occurrence.rule());
        if (finding != null && finding.repeats()) {
            finding.add(occurrence, this);
        }
    }

    /** Gives an excerpt a frame with its neighbours, those to come too, unless the frame has been forgotten. */
    void surround(long frame, Excerpt excerpt) {
        int at = recent.size() - 1;
        while (at >= 0 && recent.get(at).number() > frame) {
            at--;
        }
        if (at >= 0 && recent.get(at).number() == frame) {
            int end = at + Limits.NEIGHBOURS + 1;
            recent.subList(Math.max(0, at - Limits.NEIGHBOURS), Math.min(end, recent.size()))
                    .forEach(excerpt::add);
            if (end > recent.size()) {
                open.merge(excerpt, index + end - recent.size(), Math::max);
            }
        }
    }

    /** The CM messages, the first and the last packets, those of its commands, and all that its findings show. */
    Collection<KeptPacket> packets() {
        NavigableMap<Long, KeptPacket> all = new TreeMap<>();
        kept.forEach(packet -> all.put(packet.number(), packet));
        for (Occurrences finding : findings.values()) {
            finding.costliestFirst().forEach(excerpt -> excerpt.packets().forEach(all::putIfAbsent));
        }
        return all.values();
    }

    List<Handshakes.Term> terms() {
        CmMessage request = handshake.get(CmType.REQ);
        CmMessage reply = handshake.get(CmType.REP);
        return request == null || reply == null ? List.of() : Handshakes.terms(request, reply);
    }

    boolean isThinned() {
        return requestsOfA.isThinned() || requestsOfB.isThinned();
    }

    /** What its plots are drawn from. */
    record Plots(
            Timeline.Content timeline,
            List<Map<String, Points.Content>> psns,
            boolean thinned,
            List<Handshakes.Term> terms) {}

    Plots plots() {
        return new Plots(
                timeline.content(), List.of(requestsOfA.content(), requestsOfB.content()), isThinned(), terms());
    }
}
