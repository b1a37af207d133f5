package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.capture.Frame;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Follows one connection: its plots, its first packets, and the packets around its findings. */
final class ConnectionTrace {
    final Connection connection;
    final Excerpt opening = new Excerpt();
    final Timeline timeline;
    final PsnPlot requestsOfA;
    final PsnPlot requestsOfB;

    private final Deque<KeptPacket> recent = new ArrayDeque<>();

    /** Excerpts that still want packets, with the index of the last that each wants. */
    private final Map<Excerpt, Long> open = new HashMap<>();

    private long frames;
    private long lastFrame;

    ConnectionTrace(Connection connection) {
        this.connection = connection;
        timeline = new Timeline(connection.durationNanos(), connection.packets());
        requestsOfA = new PsnPlot(connection);
        requestsOfB = new PsnPlot(connection);
        open.put(opening, (long) Limits.FIRST_PACKETS);
    }

    void add(long nanos, ObservedPacket packet, Frame frame, List<Excerpt> markedBy) {
        if (frames == 0) {
            timeline.startAt(nanos);
        }
        boolean fromA = isFromA(packet);
        timeline.add(nanos, packet, fromA);
        (fromA == packet.opcode().kind().isRequest() ? requestsOfA : requestsOfB).add(nanos, packet);
        if (packet.frame() != lastFrame) {
            lastFrame = packet.frame();
            String mark = packet.isCaptureDuplicate() ? "duplicate" : packet.isResent() ? "resent" : "";
            keep(
                    new KeptPacket(packet.frame(), nanos, fromA ? "a" : "b", ++frames, mark, KeptPacket.copy(frame)),
                    markedBy);
        }
    }

    private boolean isFromA(ObservedPacket packet) {
        Connection.Side a = connection.a();
        if (!a.address().equals(connection.b().address())) {
            return a.address().equals(packet.source());
        }
        return a.qp() == null || a.qp() != packet.destinationQp();
    }

    private void keep(KeptPacket packet, List<Excerpt> markedBy) {
        for (Excerpt excerpt : markedBy) {
            if (excerpt.isAbout(connection.id())) {
                recent.forEach(excerpt::add);
                open.put(excerpt, frames + Limits.NEIGHBOURS);
            }
        }
        if (!open.isEmpty()) {
            open.keySet().forEach(excerpt -> excerpt.add(packet));
            open.values().removeIf(last -> last <= frames);
        }
        if (recent.size() == Limits.NEIGHBOURS) {
            recent.removeFirst();
        }
        recent.addLast(packet);
    }
}
