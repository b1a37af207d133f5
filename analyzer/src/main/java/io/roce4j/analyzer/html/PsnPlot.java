package io.roce4j.analyzer.html;

import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The PSNs of one side's requests and of the replies to them. Each series is thinned alone, so a rare one stays whole. */
final class PsnPlot {
    private enum Series {
        REQUEST,
        REPLY,
        RESENT,
        NAK,
        ECN
    }

    private final long durationNanos;
    private final int pointsOfASeries;
    private final Map<Series, Points> series = new EnumMap<>(Series.class);

    /** The last PSN, counted on through any wrap. */
    private long position;

    PsnPlot(long durationNanos, int pointsOfASeries) {
        this.durationNanos = durationNanos;
        this.pointsOfASeries = pointsOfASeries;
    }

    void add(long nanos, ObservedPacket packet) {
        Kind kind = packet.opcode().kind();
        if (packet.isCaptureDuplicate() || !(kind.isRequest() || kind.isResponse())) {
            return;
        }
        position = series.isEmpty() ? packet.psn() : position + Psn.distance((int) position & Psn.MASK, packet.psn());
        if (kind.isRequest()) {
            plot(packet.isResent() ? Series.RESENT : Series.REQUEST, nanos, packet);
        } else {
            plot(packet.syndrome() < 0 || Syndrome.isAck(packet.syndrome()) ? Series.REPLY : Series.NAK, nanos, packet);
        }
        if (packet.isEcnMarked()) {
            plot(Series.ECN, nanos, packet);
        }
    }

    private void plot(Series name, long nanos, ObservedPacket packet) {
        series.computeIfAbsent(name, unused -> new Points(durationNanos, pointsOfASeries))
                .add(nanos, position, packet.frame());
    }

    boolean isThinned() {
        return series.values().stream().anyMatch(Points::isThinned);
    }

    Map<String, Points.Content> content() {
        Map<String, Points.Content> content = new LinkedHashMap<>();
        series.forEach((name, points) -> content.put(name.name().toLowerCase(Locale.ROOT), points.content()));
        return content;
    }
}
