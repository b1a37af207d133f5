package io.roce4j.analyzer.html;

import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.Kind;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Payload and trouble over time, in equal intervals. */
final class Timeline {
    private static final int FEWEST_INTERVALS = 20;
    private static final int MOST_INTERVALS = 120;
    private static final int PACKETS_PER_INTERVAL = 4;

    private enum Series {
        FORWARD,
        BACKWARD,
        RESENT,
        ECN,
        CNP,
        PAUSE
    }

    private final int intervals;
    private final long intervalNanos;
    private final long[][] sums;
    private long startNanos;

    Timeline(long durationNanos, long packets) {
        intervals = (int) Math.max(FEWEST_INTERVALS, Math.min(MOST_INTERVALS, packets / PACKETS_PER_INTERVAL));
        intervalNanos = Math.max(0, durationNanos) / intervals + 1;
        sums = new long[Series.values().length][intervals];
    }

    void startAt(long nanos) {
        startNanos = nanos;
    }

    void add(long nanos, ObservedPacket packet, boolean forward, boolean isNewPayload) {
        if (packet.isCaptureDuplicate()) {
            return;
        }
        int interval = intervalOf(nanos);
        if (packet.isResent()) {
            sums[Series.RESENT.ordinal()][interval]++;
        }
        if (isNewPayload) {
            sums[(forward ? Series.FORWARD : Series.BACKWARD).ordinal()][interval] +=
                    Math.max(0, packet.payloadLength());
        }
        if (packet.isEcnMarked()) {
            sums[Series.ECN.ordinal()][interval]++;
        }
        if (packet.opcode().kind() == Kind.CNP) {
            sums[Series.CNP.ordinal()][interval]++;
        }
    }

    void addPause(long nanos) {
        sums[Series.PAUSE.ordinal()][intervalOf(nanos)]++;
    }

    /** Time stamps may run backwards, as in merged captures. */
    int intervalOf(long nanos) {
        return (int) Math.max(0, Math.min(intervals - 1, (nanos - startNanos) / intervalNanos));
    }

    /** @param sums by interval, for the series in which something happened */
    record Content(long startNanos, long intervalNanos, int intervals, Map<String, long[]> sums) {}

    Content content() {
        Map<String, long[]> named = new LinkedHashMap<>();
        for (Series series : Series.values()) {
            if (Arrays.stream(sums[series.ordinal()]).anyMatch(sum -> sum != 0)) {
                named.put(series.name().toLowerCase(Locale.ROOT), sums[series.ordinal()]);
            }
        }
        return new Content(startNanos, intervalNanos, intervals, named);
    }
}
