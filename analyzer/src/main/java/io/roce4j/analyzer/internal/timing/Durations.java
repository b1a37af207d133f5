package io.roce4j.analyzer.internal.timing;

/** How durations are spread: for each octave from a microsecond to a second, how many there were and their mean. */
public final class Durations {
    private static final int OCTAVES = 21;
    private static final int FIRST_OCTAVE = 10;
    private static final int FRACTION_BITS = 12;
    private static final int COUNT_SHIFT = 38;
    private static final long[] NONE = {};

    /** Each is a count above a sum. The latest octave is kept apart, since most durations fall into it again. */
    private long[] octaves = NONE;

    /** The octave at index 0. Few are in use, and every connection has several spreads. */
    private int firstKept;

    private int latestOctave;
    private long latest;

    void add(long nanos) {
        long capped = Math.min(nanos, (1L << (FIRST_OCTAVE + OCTAVES - 1)) - 1);
        int octave = Long.SIZE - Long.numberOfLeadingZeros(capped >>> FIRST_OCTAVE);
        add(octave, (1L << COUNT_SHIFT) + ((capped << FRACTION_BITS) >>> (octave + FIRST_OCTAVE)));
    }

    public void addAll(Durations other) {
        for (int octave = other.lowest(); octave <= other.highest(); octave++) {
            if (other.at(octave) != 0) {
                add(octave, other.at(octave));
            }
        }
    }

    private void add(int octave, long countAndSum) {
        if (octave != latestOctave) {
            if (latest != 0) {
                keepLatest();
            }
            latest = kept(octave);
            latestOctave = octave;
        }
        // An octave is full at 33 million.
        latest = Math.max(latest, latest + countAndSum);
    }

    private void keepLatest() {
        if (lowest() != firstKept || highest() >= firstKept + octaves.length) {
            int from = Math.max(0, lowest() - 1);
            long[] wider = new long[highest() + 2 - from];
            System.arraycopy(octaves, 0, wider, octaves.length == 0 ? 0 : firstKept - from, octaves.length);
            octaves = wider;
            firstKept = from;
        }
        octaves[latestOctave - firstKept] = latest;
    }

    public long count() {
        long count = 0;
        for (int octave = lowest(); octave <= highest(); octave++) {
            count += at(octave) >>> COUNT_SHIFT;
        }
        return count;
    }

    /** How many lie in the octaves whose mean is at least this. */
    public long countFrom(double nanos) {
        long count = 0;
        for (int octave = lowest(); octave <= highest(); octave++) {
            count += at(octave) != 0 && mean(octave) >= nanos ? at(octave) >>> COUNT_SHIFT : 0;
        }
        return count;
    }

    /** The sum of those. */
    public double sumFrom(double nanos) {
        double sum = 0;
        for (int octave = lowest(); octave <= highest(); octave++) {
            sum += at(octave) != 0 && mean(octave) >= nanos ? (double) (at(octave) >>> COUNT_SHIFT) * mean(octave) : 0;
        }
        return sum;
    }

    /** The mean of the octave that holds the median, or 0. */
    public double median() {
        return quantile(0.5);
    }

    /** The mean of the octave by which a share of all is reached, or 0. */
    public double quantile(double share) {
        long left = (long) Math.ceil(share * (double) count());
        for (int octave = lowest(); octave <= highest() && left > 0; octave++) {
            left -= at(octave) >>> COUNT_SHIFT;
            if (left <= 0) {
                return mean(octave);
            }
        }
        return 0;
    }

    /** The geometric mean of the middle half. Unlike the median, it does not jump from one octave to the next. */
    public double midmean() {
        double quarter = (double) count() / 4;
        double before = 0;
        double sum = 0;
        for (int octave = lowest(); octave <= highest(); octave++) {
            double after = before + (double) (at(octave) >>> COUNT_SHIFT);
            double within = Math.min(after, 3 * quarter) - Math.max(before, quarter);
            sum += within > 0 ? within * Math.log(mean(octave)) : 0;
            before = after;
        }
        return quarter == 0 ? 0 : Math.exp(sum / (2 * quarter));
    }

    private int lowest() {
        return octaves.length == 0 ? latestOctave : Math.min(latestOctave, firstKept);
    }

    private int highest() {
        return octaves.length == 0 ? latestOctave : Math.max(latestOctave, firstKept + octaves.length - 1);
    }

    private long at(int octave) {
        return octave == latestOctave ? latest : kept(octave);
    }

    private long kept(int octave) {
        return octave >= firstKept && octave < firstKept + octaves.length ? octaves[octave - firstKept] : 0;
    }

    private double mean(int octave) {
        double fraction = (double) (at(octave) & ((1L << COUNT_SHIFT) - 1)) / (double) (at(octave) >>> COUNT_SHIFT);
        return Math.scalb(fraction + 0.5, octave + FIRST_OCTAVE - FRACTION_BITS);
    }
}
