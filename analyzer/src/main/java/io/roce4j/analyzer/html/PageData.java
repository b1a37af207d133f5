package io.roce4j.analyzer.html;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What the page's script draws. Findings get room first, then connections, for as long as there is any. */
final class PageData {
    private final Report report;
    private final Collector collector;
    private final ObjectMapper mapper;
    private final Map<Long, Object> packets = new TreeMap<>();
    private final Map<Integer, Object> findings = new TreeMap<>();
    private final Map<Integer, Object> connections = new TreeMap<>();
    private long room = Limits.DATA_BYTES;
    private boolean thinned;

    PageData(Report report, Collector collector, ObjectMapper mapper) throws IOException {
        this.report = report;
        this.collector = collector;
        this.mapper = mapper;
        // Ladders of jumbo frames must not crowd out every plot.
        long forConnections = room / 3;
        room -= forConnections;
        for (int i = 0; i < collector.excerpts.size(); i++) {
            addFinding(i, report.findings().get(i), collector.excerpts.get(i));
        }
        room += forConnections;
        for (ConnectionTrace trace : collector.traces.values().stream()
                .limit(Limits.DRAWN_CONNECTIONS)
                .toList()) {
            addConnection(trace);
        }
    }

    private void addFinding(int index, Finding finding, Excerpt excerpt) throws IOException {
        ConnectionTrace trace = collector.traces.get(finding.connection());
        Map<String, Object> ladder = Map.of(
                "sides",
                trace == null ? List.of() : sides(trace.connection),
                "steps",
                steps(excerpt),
                "frame",
                finding.frame(),
                "evidence",
                excerpt.marked);
        if (fits(ladder, excerpt)) {
            findings.put(index, ladder);
        }
    }

    private void addConnection(ConnectionTrace trace) throws IOException {
        Connection connection = trace.connection;
        Map<String, Object> drawn = Map.of(
                "sides", sides(connection),
                "steps", steps(trace.opening),
                "operations",
                        List.of(connection.a().operations(), connection.b().operations()),
                "timeline", trace.timeline.content(),
                "psns", List.of(trace.requestsOfA.content(), trace.requestsOfB.content()));
        if (fits(drawn, trace.opening)) {
            connections.put(connection.id(), drawn);
            thinned |= trace.requestsOfA.isThinned() || trace.requestsOfB.isThinned();
        }
    }

    private static List<String> sides(Connection connection) {
        return List.of(connection.a().label(), connection.b().label());
    }

    private static List<Map<String, Object>> steps(Excerpt excerpt) {
        return excerpt.packets.values().stream().map(KeptPacket::step).toList();
    }

    /** Takes room for an item and for those of its packets that are new, and adds the packets. */
    private boolean fits(Object item, Excerpt excerpt) throws IOException {
        Map<Long, Object> fresh = new HashMap<>();
        excerpt.packets.forEach((number, packet) -> {
            if (!packets.containsKey(number)) {
                fresh.put(number, packet.details());
            }
        });
        int size = mapper.writeValueAsBytes(List.of(item, fresh)).length;
        if (size > room) {
            return false;
        }
        room -= size;
        packets.putAll(fresh);
        return true;
    }

    Map<String, Object> content() {
        return Map.of(
                "packets",
                packets,
                "findings",
                findings,
                "connections",
                connections,
                "timeline",
                collector.overall.content());
    }

    List<String> leftOut() {
        List<String> sentences = new ArrayList<>();
        long allConnections = report.connections().size() + report.omitted().connections();
        int listedFindings = collector.excerpts.size();
        say(
                sentences,
                packets.size(),
                report.capture().frames(),
                "frames: those around findings and at the start of connections");
        say(sentences, listedFindings, report.findings().size(), "findings, the worst first");
        say(sentences, findings.size(), listedFindings, "ladders of those findings");
        say(
                sentences,
                Math.min(Limits.CONNECTIONS, report.connections().size()),
                allConnections,
                "connections in its table, the worst and busiest first");
        say(sentences, connections.size(), allConnections, "connections with plots");
        say(
                sentences,
                Math.min(Limits.KEYS, report.keys().size()),
                report.keys().size() + report.omitted().keys(),
                "R_Keys");
        Report.BetweenEnds ends = report.betweenEnds();
        if (ends != null) {
            say(
                    sentences,
                    Math.min(Limits.LOST_PACKETS, ends.lost().size()),
                    ends.lostCount(),
                    "packets lost between the two ends");
        }
        if (thinned) {
            sentences.add("PSN plots of long connections show a sample of the packets, evenly spread over time.");
        }
        return sentences;
    }

    private static void say(List<String> sentences, long shown, long total, String what) {
        if (shown < total) {
            sentences.add("The page holds " + Page.count(shown) + " of " + Page.count(total) + " " + what + ".");
        }
    }
}
