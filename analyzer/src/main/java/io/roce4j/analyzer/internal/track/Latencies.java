package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;
import java.util.Arrays;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The latencies of one kind of operation on one connection: exact while they are few, then in a histogram. */
final class Latencies {
    private static final int EXACT = 64;

    /** How many histograms of an analysis get two significant digits, and how many exist at all. */
    private static final int FINE_HISTOGRAMS = 2048;

    private static final int MOST_HISTOGRAMS = 16_384;

    private final Shared shared;
    private long[] samples = new long[2];
    private int count;
    private long max;
    private @Nullable Histogram histogram;

    Latencies(Shared shared) {
        this.shared = shared;
    }

    void add(long nanos) {
        max = Math.max(max, nanos);
        if (count < samples.length || makeRoom()) {
            samples[count++] = nanos;
        }
    }

    /** Samples enter the histogram in batches, since one at a time each would miss the cache. */
    private boolean makeRoom() {
        if (count < EXACT) {
            samples = Arrays.copyOf(samples, 2 * count);
            return true;
        }
        if (histogram == null && shared.histogramsInUse < MOST_HISTOGRAMS) {
            histogram = new Histogram(shared.histogramsInUse++ < FINE_HISTOGRAMS ? 2 : 1);
        }
        flush();
        return histogram != null;
    }

    private void flush() {
        if (histogram != null) {
            for (int i = 0; i < count; i++) {
                histogram.recordValue(samples[i]);
            }
            count = 0;
        }
    }

    Connection.@Nullable Latency close() {
        if (count == 0) {
            return null;
        }
        flush();
        shared.histogramsInUse -= histogram == null ? 0 : 1;
        Arrays.sort(samples, 0, count);
        return new Connection.Latency(micros(50), micros(90), micros(99), max / 1000.0);
    }

    private double micros(int percentile) {
        long nanos = histogram != null
                ? histogram.getValueAtPercentile(percentile)
                : samples[(count * percentile + 99) / 100 - 1];
        return Math.min(nanos, max) / 1000.0;
    }
}
