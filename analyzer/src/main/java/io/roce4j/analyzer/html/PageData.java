package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.dissect.Dissector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.collections.IntHashSet;
import org.jspecify.annotations.Nullable;

/** Fills the page's room in stages, the most needed first. Each stage may go up to a part of it. */
final class PageData {
    private static final double UP_TO_FABRIC = 0.15;
    private static final double UP_TO_CONNECTIONS = 0.47;
    private static final double UP_TO_FINDINGS = 0.6;
    private static final double UP_TO_LADDERS = 0.73;
    private static final double UP_TO_PLOTS = 0.9;

    /** A connection in the table, which is read whole when the page opens. Its rank is its place in the report. */
    private record Row(
            int id,
            int rank,
            @Nullable Severity worst,
            String transport,
            String a,
            @Nullable Integer qpA,
            String b,
            @Nullable Integer qpB,
            @Nullable String service,
            long packets,
            long resent,
            long congestion,
            long startNanos,
            long durationNanos,
            long goodput,
            String congested) {}

    /** A finding in the list. Its number counts from 1 in the report's order. One about hosts or links names connections. */
    private record Brief(
            int number,
            Rule rule,
            Severity severity,
            long frame,
            long count,
            @Nullable Integer connection,
            @Nullable List<Integer> named) {}

    private final Report report;
    private final Choice choice;
    private final Collector collector;
    private final boolean withPayload;
    private final Shelf shelf = new Shelf();
    private final Dissector dissector = new Dissector();
    private final Set<Long> frames = new HashSet<>();
    private final List<String> leftOut = new ArrayList<>();
    private final Int2IntHashMap ranks = new Int2IntHashMap(-1);
    private final int bytesOfAFrame;

    private interface Adding<T> {
        void add(T item) throws IOException;
    }

    PageData(Report report, Choice choice, Collector collector, StorageCommands storage, Summary summary)
            throws IOException {
        this.report = report;
        this.choice = choice;
        this.collector = collector;
        withPayload = summary.withPayload();
        bytesOfAFrame = keptBytes() > Limits.WHOLE_FRAMES_BYTES ? Limits.CUT_FRAME_BYTES : Limits.FRAME_BYTES;
        report.connections().forEach(connection -> ranks.put(connection.id(), ranks.size()));
        shelf.append("summary", summary);
        shelf.append("storage", storage);
        fill();
        say(summary.keys().size(), report.keys().size() + report.omitted().keys(), "R_Keys");
        say(summary.pauseSenders().size(), report.fabric().pauseSenders().size(), "senders of pauses");
        Report.BetweenEnds ends = report.betweenEnds();
        say(summary.lost().size(), ends == null ? 0 : ends.lostCount(), "packets lost between the two ends");
    }

    String toJson() throws IOException {
        return shelf.toJson();
    }

    List<String> leftOut() {
        return leftOut;
    }

    private long keptBytes() {
        return choice.connections().stream()
                .flatMap(connection -> collector.traceOf(connection).packets().stream())
                .mapToLong(packet -> packet.frame().capturedLength())
                .sum();
    }

    private void fill() throws IOException {
        long connections = report.connections().size() + report.omitted().connections();
        int findings = report.findings().size();
        List<Integer> places = IntStream.range(0, findings).boxed().toList();
        addFabric(report.fabric());
        say(
                stage(
                        UP_TO_CONNECTIONS,
                        chosenFirst(choice.connections(), report.connections(), Connection::id),
                        this::addFigures),
                connections,
                "connections, the worst and busiest first");
        say(
                stage(UP_TO_FINDINGS, chosenFirst(choice.findings(), places, place -> place), this::addFinding),
                findings,
                "findings, the worst first");
        say(stage(UP_TO_LADDERS, choice.findings(), this::addLadders), findings, "findings' ladders");
        say(stage(UP_TO_PLOTS, choice.connections(), this::addPlots), connections, "connections' plots");
        stage(1, choice.connections(), this::addPackets);
        if (frames.size() < report.capture().rocePackets()) {
            say(
                    frames.size(),
                    report.capture().frames(),
                    "frames: those around findings, and the first and last of connections");
        }
    }

    private void addFabric(Fabric fabric) throws IOException {
        // A direction with nothing but acknowledgements would only blur the heat map.
        List<Fabric.HostPair> pairs = fabric.hostPairs().stream()
                .filter(pair -> pair.bytes() > 0 || pair.resentPackets() > 0 || pair.latencyMicros() != null)
                .toList();
        say(
                stage(UP_TO_FABRIC, fabric.hosts(), host -> shelf.append("host", host)),
                fabric.hosts().size(),
                "hosts");
        say(stage(UP_TO_FABRIC, pairs, pair -> shelf.append("pair", pair)), pairs.size(), "pairs of hosts");
    }

    private static <T> Collection<T> chosenFirst(List<T> chosen, List<T> all, ToIntFunction<T> id) {
        IntHashSet seen = new IntHashSet();
        return Stream.concat(chosen.stream(), all.stream())
                .filter(item -> seen.add(id.applyAsInt(item)))
                .toList();
    }

    /** Returns how many items had room. */
    private <T> int stage(double upTo, Collection<T> items, Adding<T> adding) throws IOException {
        int added = 0;
        for (Iterator<T> rest = items.iterator(); rest.hasNext() && shelf.isUnder(upTo); added++) {
            adding.add(rest.next());
        }
        shelf.flush();
        return added;
    }

    private void addFigures(Connection connection) throws IOException {
        Connection.Side a = connection.a();
        Connection.Side b = connection.b();
        Activity activity = collector.activityOf(connection);
        shelf.append(
                "row",
                new Row(
                        connection.id(),
                        ranks.get(connection.id()),
                        connection.worst(),
                        connection.transport().name(),
                        a.address(),
                        a.qp(),
                        b.address(),
                        b.qp(),
                        connection.service(),
                        connection.packets(),
                        a.resentPackets() + b.resentPackets(),
                        a.ecnMarked() + a.cnps() + b.ecnMarked() + b.cnps(),
                        activity.startNanos(),
                        connection.durationNanos(),
                        connection.goodputBitsPerSecond(),
                        activity.congestedIntervals()));
        shelf.put("connection", connection.id(), connection);
    }

    private void addFinding(int place) throws IOException {
        Finding finding = report.findings().get(place);
        shelf.append(
                "brief",
                new Brief(
                        place + 1,
                        finding.rule(),
                        finding.severity(),
                        finding.frame(),
                        finding.count(),
                        finding.connection(),
                        finding.connection() == null ? finding.connectionIds() : null));
        shelf.put("finding", place + 1L, finding);
    }

    private void addLadders(int place) throws IOException {
        List<Ladder> ladders = new ArrayList<>();
        for (Excerpt excerpt :
                Objects.requireNonNull(collector.findings().get(place)).costliestFirst()) {
            if (ladders.isEmpty() || shelf.isUnder(UP_TO_LADDERS)) {
                Ladder ladder = Ladder.of(excerpt);
                for (KeptPacket packet : excerpt.packets().values()) {
                    addFrame(packet, ladder.roles().containsKey(packet.number()) ? Limits.FRAME_BYTES : bytesOfAFrame);
                }
                ladders.add(ladder);
            }
        }
        shelf.put("ladders", place + 1L, ladders);
    }

    private void addPlots(Connection connection) throws IOException {
        shelf.put("plots", connection.id(), collector.traceOf(connection).plots());
    }

    private void addPackets(Connection connection) throws IOException {
        Collection<KeptPacket> packets = collector.traceOf(connection).packets();
        for (KeptPacket packet : packets) {
            if (shelf.isUnder(1)) {
                addFrame(packet, bytesOfAFrame);
            }
        }
        List<Long> held = packets.stream()
                .map(KeptPacket::number)
                .filter(frames::contains)
                .toList();
        if (!held.isEmpty()) {
            shelf.put("packets", connection.id(), held);
        }
    }

    private void addFrame(KeptPacket packet, int mostBytes) throws IOException {
        if (frames.add(packet.number())) {
            shelf.put("frame", packet.number(), FrameText.of(dissector, packet, mostBytes, withPayload));
        }
    }

    private void say(long shown, long total, String what) {
        if (shown < total) {
            leftOut.add("The page holds " + shown + " of " + total + " " + what + ".");
        }
    }
}
