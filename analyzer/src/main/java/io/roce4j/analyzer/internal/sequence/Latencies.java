package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.Connection;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The latencies of one kind of operation on one connection: kept while that takes less memory, then counted in buckets of
 * equal relative width, of which only the range in use is kept.
 */
public final class Latencies {
    private static final int EXACT = 64;

    /** About as much memory as the buckets take. */
    private static final int MOST_SAMPLES = 512;

    /** 128 buckets an octave, so that a percentile is less than 1% high. */
    private static final int FINEST = 7;

    /** Any series may have this many buckets, whatever others have drawn. */
    private static final int FREE_BUCKETS = 64;

    private static final int[] NO_SAMPLES = {};

    private static final long[] NO_SLOW_SAMPLES = {};

    /** In nanoseconds. An int holds two seconds in half the memory, and slower operations are rare. */
    private int[] samples = NO_SAMPLES;

    private long[] slowSamples = NO_SLOW_SAMPLES;
    private int[] counts = NO_SAMPLES;
    private int lowest;

    /** The logarithm of the buckets in an octave. */
    private int precision = FINEST;

    private long total;
    private long max;

    public void add(long nanos, Allowance allowance) {
        max = Math.max(max, nanos);
        if (counts.length == 0) {
            if (total < Math.max(EXACT, samples.length)
                    || (samples.length < MOST_SAMPLES
                            && total == samples.length + slowSamples.length
                            && allowance.drawForLatencies((long) Integer.BYTES * samples.length))) {
                keep(nanos);
                return;
            }
            allowance.drawForLatencies((long) Integer.BYTES * Math.min(0, EXACT - samples.length));
            long[] kept = exact();
            widen(Arrays.stream(kept).min().orElseThrow(), allowance);
            widen(max, allowance);
            for (long sample : kept) {
                count(sample, allowance);
            }
            samples = NO_SAMPLES;
            slowSamples = NO_SLOW_SAMPLES;
        }
        total++;
        count(nanos, allowance);
    }

    public Connection.@Nullable Latency close() {
        if (total == 0) {
            return null;
        }
        return new Connection.Latency(micros(50), micros(90), micros(99), max / 1000.0);
    }

    private void keep(long nanos) {
        int index = (int) total++ - slowSamples.length;
        if (nanos > Integer.MAX_VALUE) {
            slowSamples = Arrays.copyOf(slowSamples, slowSamples.length + 1);
            slowSamples[slowSamples.length - 1] = nanos;
            return;
        }
        if (index == samples.length) {
            samples = Arrays.copyOf(samples, index == 0 ? 12 : Math.max(EXACT, 2 * index));
        }
        samples[index] = (int) nanos;
    }

    /** All samples. */
    private long[] exact() {
        long[] all = Arrays.copyOf(slowSamples, (int) total);
        for (int i = slowSamples.length; i < all.length; i++) {
            all[i] = samples[i - slowSamples.length];
        }

        return all;
    }

    private void count(long nanos, Allowance allowance) {
        int index = bucketOf(nanos) - lowest;
        if (index < 0 || index >= counts.length) {
            widen(nanos, allowance);
            index = bucketOf(nanos) - lowest;
        }
        counts[index]++;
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
                    || allowance.drawForLatencies((long) Integer.BYTES * (length - old.length))) {
                break;
            }
            allowance.note(Budget.Loss.PRECISION);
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
        if (counts.length == 0) {
            // Rounded as the buckets would, so that the figure does not depend on how much memory there was.
            long sample = sampleAt((int) rank - 1);
            return (total <= EXACT ? sample : Math.min(largestIn(bucketOf(sample), precision), max)) / 1000.0;
        }
        int index = 0;
        for (long upTo = counts[0]; upTo < rank && index < counts.length - 1; upTo += counts[index]) {
            index++;
        }
        return Math.min(largestIn(lowest + index, precision), max) / 1000.0;
    }

    private long sampleAt(int rank) {
        int quick = (int) total - slowSamples.length;
        if (rank < quick) {
            return select(samples, quick, rank);
        }
        Arrays.sort(slowSamples);
        return slowSamples[rank - quick];
    }

    /** Returns the value that sorting would put at an index, in a fraction of the time. It reorders the values. */
    private static int select(int[] values, int count, int index) {
        for (int from = 0, to = count - 1; from < to; ) {
            int pivot = values[index];
            int low = from;
            int high = to;
            while (low <= high) {
                while (values[low] < pivot) {
                    low++;
                }
                while (values[high] > pivot) {
                    high--;
                }
                if (low <= high) {
                    int swapped = values[low];
                    values[low++] = values[high];
                    values[high--] = swapped;
                }
            }
            from = high < index ? low : from;
            to = index < low ? high : to;
        }
        return values[index];
    }
}
