package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The PSNs of one side's requests and of the replies to them. Each series is thinned alone, so a rare one stays whole. */
final class PsnPlot {
    /** A series has this many points as they come, and then at most as many again, spread over the connection's life. */
    private static final int POINTS = 250;

    private enum Series {
        REQUEST,
        REPLY,
        RESENT,
        NAK,
        ECN
    }

    private final long spacingNanos;
    private final List<List<long[]>> points = new ArrayList<>();
    private final long[] nextDueNanos = new long[Series.values().length];
    private boolean started;
    private boolean thinned;
    private int firstPsn;
    private int lastPsn;

    /** How far the last PSN is from the first, counted through any wrap. */
    private long distance;

    PsnPlot(Connection connection) {
        spacingNanos = Math.max(0, connection.durationNanos()) / POINTS + 1;
        Arrays.stream(Series.values()).forEach(series -> points.add(new ArrayList<>()));
    }

    void add(long nanos, ObservedPacket packet) {
        Kind kind = packet.opcode().kind();
        if (packet.isCaptureDuplicate() || !(kind.isRequest() || kind.isResponse())) {
            return;
        }
        if (!started) {
            started = true;
            firstPsn = packet.psn();
            lastPsn = firstPsn;
        }
        distance += Psn.distance(lastPsn, packet.psn());
        lastPsn = packet.psn();
        if (kind.isRequest()) {
            plot(packet.isResent() ? Series.RESENT : Series.REQUEST, nanos);
        } else {
            plot(packet.syndrome() < 0 || Syndrome.isAck(packet.syndrome()) ? Series.REPLY : Series.NAK, nanos);
        }
        if (packet.isEcnMarked()) {
            plot(Series.ECN, nanos);
        }
    }

    private void plot(Series series, long nanos) {
        List<long[]> drawn = points.get(series.ordinal());
        if (drawn.size() < POINTS || (nanos >= nextDueNanos[series.ordinal()] && drawn.size() <= 2 * POINTS)) {
            drawn.add(new long[] {nanos, distance});
            nextDueNanos[series.ordinal()] = nanos + spacingNanos;
        } else {
            thinned = true;
        }
    }

    boolean isThinned() {
        return thinned;
    }

    /** Each point is nanoseconds since the capture's start, and a distance from the first PSN. */
    Map<String, Object> content() {
        Map<String, Object> content = new LinkedHashMap<>();
        content.put("first", firstPsn);
        for (Series series : Series.values()) {
            if (!points.get(series.ordinal()).isEmpty()) {
                content.put(series.name().toLowerCase(Locale.ROOT), points.get(series.ordinal()));
            }
        }
        return content;
    }
}
