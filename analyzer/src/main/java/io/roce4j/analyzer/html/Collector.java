package io.roce4j.analyzer.html;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Report;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.Frame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;

/** Gathers, in bounded memory, the packets and series that a finished report calls for. */
final class Collector implements AnalysisListener {
    final Timeline overall;
    final Map<Integer, ConnectionTrace> traces = new LinkedHashMap<>();

    /** One for each of the first findings, in the report's order. */
    final List<Excerpt> excerpts = new ArrayList<>();

    private final Report report;
    private final Int2ObjectHashMap<ConnectionTrace> byAnyId = new Int2ObjectHashMap<>();
    private final Long2ObjectHashMap<List<Excerpt>> wanted = new Long2ObjectHashMap<>();

    Collector(Report report) {
        this.report = report;
        overall =
                new Timeline(report.capture().durationNanos(), report.capture().rocePackets());
        overall.startAt(0);
        Map<Integer, Connection> connections = new HashMap<>();
        report.connections().forEach(connection -> connections.put(connection.id(), connection));
        report.connections().stream().limit(Limits.DRAWN_CONNECTIONS).forEach(this::follow);
        for (Finding finding : report.findings().stream().limit(Limits.FINDINGS).toList()) {
            Excerpt excerpt = new Excerpt(finding);
            excerpts.add(excerpt);
            Connection connection = connections.get(finding.connection());
            if (connection != null) {
                follow(connection);
            }
            for (long frame : excerpt.marked) {
                wanted.computeIfAbsent(Long.valueOf(frame), key -> new ArrayList<>())
                        .add(excerpt);
            }
        }
    }

    private void follow(Connection connection) {
        ConnectionTrace trace = traces.computeIfAbsent(connection.id(), id -> new ConnectionTrace(connection));
        byAnyId.put(connection.id(), trace);
        connection.aliases().forEach(alias -> byAnyId.put(alias, trace));
    }

    @Override
    public void onPacket(ObservedPacket packet, Frame frame) {
        // A file that is still being written has grown since the report.
        if (packet.frame() > report.capture().frames()) {
            return;
        }
        long nanos = packet.timestampNanos() - report.capture().startNanos();
        overall.add(nanos, packet, true);
        ConnectionTrace trace = byAnyId.get(packet.connection());
        if (trace != null) {
            trace.add(nanos, packet, frame, wanted.getOrDefault(packet.frame(), List.of()));
        }
    }

    @Override
    public void onFrame(long number, Content content, Frame frame) {
        long nanos = frame.timestampNanos() - report.capture().startNanos();
        if ((content == Content.PFC || content == Content.PAUSE)
                && number <= report.capture().frames()) {
            overall.addPause(nanos);
        }
        List<Excerpt> excerptsOfFrame = wanted.get(number);
        if (excerptsOfFrame != null) {
            KeptPacket kept = KeptPacket.outsideConnection(number, nanos, frame);
            excerptsOfFrame.forEach(excerpt -> excerpt.add(kept));
        }
    }
}
