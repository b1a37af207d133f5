package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.internal.rules.Sent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sums over some legs. */
final class Totals {
    /** Medians are taken over the first this many. */
    private static final int MOST_LATENCIES = 1024;

    long legs;
    long packets;
    long bytes;
    long retries;
    long lost;
    long marks;
    long cnps;
    long firstFrame = Long.MAX_VALUE;
    private final List<Double> latencies = new ArrayList<>(0);

    void add(Leg leg) {
        add(leg, MOST_LATENCIES);
    }

    /** Among many pairs of hosts, the latencies would otherwise grow with the connections for weeks. */
    void addSparingly(Leg leg) {
        add(leg, 1);
    }

    private void add(Leg leg, int mostLatencies) {
        Sent sent = leg.sent();
        legs++;
        packets += sent.packets();
        bytes += sent.bytes();
        retries += sent.retries();
        lost += sent.lost();
        marks += sent.ecnMarked();
        cnps += sent.cnps();
        firstFrame = Math.min(firstFrame, sent.active().frame());
        Double latency = leg.latencyMicros();
        if (latency != null && latencies.size() < mostLatencies) {
            latencies.add(latency);
        }
    }

    @Nullable
    Double latencyMicros() {
        return latencies.isEmpty() ? null : median(latencies);
    }

    /** Of its packets. */
    double share(long count) {
        return packets == 0 ? 0 : (double) count / packets;
    }

    /** The lower of the middle two, so that it is a value that was seen. */
    static double median(List<Double> values) {
        values.sort(null);
        return values.get((values.size() - 1) / 2);
    }
}
