package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.Connection;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The latencies of one kind of operation on one connection: exact while they are few, then counted in buckets of equal
 * relative width, of which only the range in use is kept.
 */
public final class Latencies {
    private static final int EXACT = 64;

    /** 128 buckets an octave, so that a percentile is less than 1% high. */
    private static final int FINEST = 7;

    /** Any series may have this many buckets, whatever others have drawn. */
    private static final int FREE_BUCKETS = 64;

    private static final long[] NO_SAMPLES = {};

    private long[] samples = new long[4];
    private int[] counts = {};
    private int lowest;

    /** The logarithm of the buckets in an octave. */
    private int precision = FINEST;

    private long total;
    private long max;

    public void add(long nanos, Allowance allowance) {
        max = Math.max(max, nanos);
        if (total < EXACT) {
            samples = total < samples.length ? samples : Arrays.copyOf(samples, 4 * samples.length);
            samples[(int) total++] = nanos;
            return;
        }
        if (total++ == EXACT) {
            for (long sample : samples) {
                count(sample, 1, allowance);
            }
            samples = NO_SAMPLES;
        }
        count(nanos, 1, allowance);
    }

    public Connection.@Nullable Latency close() {
        if (total == 0) {
            return null;
        }
        Arrays.sort(samples, 0, total <= EXACT ? (int) total : 0);
        return new Connection.Latency(micros(50), micros(90), micros(99), max / 1000.0);
    }

    private void count(long nanos, int times, Allowance allowance) {
        int index = bucketOf(nanos) - lowest;
        if (index < 0 || index >= counts.length) {
            widen(nanos, allowance);
            index = bucketOf(nanos) - lowest;
        }
        counts[index] += times;
    }

    /** Makes room for a value, in coarser buckets if memory is short. */
    private void widen(long nanos, Allowance allowance) {
        int[] old = counts;
        int oldLowest = lowest;
        int oldPrecision = precision;
        long least = old.length == 0 ? nanos : Math.min(nanos, largestIn(lowest, precision));
        long most = old.length == 0 ? nanos : Math.max(nanos, largestIn(lowest + old.length - 1, precision));
        int length;
        for (; ; precision--) {
            int spare = (1 << precision) / 8;
            lowest = Math.max(0, bucketOf(least) - (nanos == least ? spare : 0));
            length = bucketOf(most) - lowest + 1 + (nanos == most ? spare : 0);
            if (length <= Math.max(FREE_BUCKETS, old.length)
                    || allowance.drawIfPlenty((long) Integer.BYTES * (length - old.length))) {
                break;
            }
        }
        counts = new int[length];
        for (int i = 0; i < old.length; i++) {
            counts[bucketOf(largestIn(oldLowest + i, oldPrecision)) - lowest] += old[i];
        }
    }

    private int bucketOf(long nanos) {
        int shift = Long.SIZE - 1 - precision - Long.numberOfLeadingZeros(nanos | (1L << precision));
        return (shift << precision) + (int) (nanos >>> shift);
    }

    private static long largestIn(int bucket, int precision) {
        int shift = Math.max(0, (bucket >> precision) - 1);
        return ((bucket - (shift << precision) + 1L) << shift) - 1;
    }

    private double micros(int percentile) {
        long rank = (total * percentile + 99) / 100;
        if (total <= EXACT) {
            return samples[(int) rank - 1] / 1000.0;
        }
        int index = 0;
        for (long upTo = counts[0]; upTo < rank && index < counts.length - 1; upTo += counts[index]) {
            index++;
        }
        return Math.min(largestIn(lowest + index, precision), max) / 1000.0;
    }
}
