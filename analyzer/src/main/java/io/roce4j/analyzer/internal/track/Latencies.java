package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The latencies of one kind of operation on one connection: exact while they are few, then counted in buckets of equal
 * relative width. It is a bare array because a histogram object for each connection would miss the cache several times.
 */
final class Latencies {
    private static final int EXACT = 64;

    /** How many histograms of an analysis get 128 buckets an octave, not 16, and how many exist at all. */
    private static final int FINE_HISTOGRAMS = 2048;

    private static final int MOST_HISTOGRAMS = 16_384;

    /** The samples, or once there is a histogram its counts. */
    private long[] values = new long[2];

    /** The logarithm of the buckets in an octave; 0 without a histogram. */
    private int precision;

    private int samples;
    private long max;

    /** The buckets of the latest samples, sixteen bits each behind a 1. Counting four at once waits for memory once. */
    private long pending = 1;

    void add(long nanos, Shared shared) {
        max = Math.max(max, nanos);
        if (precision == 0) {
            addEarly(nanos, shared);
        } else if (pending >>> (3 * Character.SIZE) == 0) {
            pending = (pending << Character.SIZE) | bucketOf(nanos);
        } else {
            count(bucketOf(nanos));
            countPending();
        }
    }

    private void addEarly(long nanos, Shared shared) {
        if (samples < EXACT) {
            values = samples < values.length ? values : Arrays.copyOf(values, 2 * samples);
            values[samples++] = nanos;
        } else if (shared.histogramsInUse < MOST_HISTOGRAMS) {
            long[] early = values;
            precision = shared.histogramsInUse++ < FINE_HISTOGRAMS ? 7 : 4;
            values = new long[bucketOf(max) + 1];
            for (long sample : early) {
                count(bucketOf(sample));
            }
            count(bucketOf(nanos));
        }
    }

    private void countPending() {
        for (; pending > 1; pending >>>= Character.SIZE) {
            count((char) pending);
        }
    }

    private void count(int bucket) {
        if (bucket >= values.length) {
            values = Arrays.copyOf(values, bucket + (1 << precision));
        }
        values[bucket]++;
    }

    private int bucketOf(long nanos) {
        int shift = Long.SIZE - 1 - precision - Long.numberOfLeadingZeros(nanos | (1L << precision));
        return (shift << precision) + (int) (nanos >>> shift);
    }

    private long largestIn(int bucket) {
        int shift = Math.max(0, (bucket >> precision) - 1);
        return ((bucket - (shift << precision) + 1L) << shift) - 1;
    }

    Connection.@Nullable Latency close(Shared shared) {
        if (samples == 0) {
            return null;
        }
        long total = samples;
        if (precision == 0) {
            Arrays.sort(values, 0, samples);
        } else {
            shared.histogramsInUse--;
            countPending();
            for (int bucket = 1; bucket < values.length; bucket++) {
                values[bucket] += values[bucket - 1];
            }
            total = values[values.length - 1];
        }
        return new Connection.Latency(micros(50, total), micros(90, total), micros(99, total), max / 1000.0);
    }

    private double micros(int percentile, long total) {
        long rank = (total * percentile + 99) / 100;
        if (precision == 0) {
            return values[(int) rank - 1] / 1000.0;
        }
        int bucket = 0;
        while (values[bucket] < rank) {
            bucket++;
        }
        return Math.min(largestIn(bucket), max) / 1000.0;
    }
}
