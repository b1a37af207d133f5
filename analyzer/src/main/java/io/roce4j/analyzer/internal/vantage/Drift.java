package io.roce4j.analyzer.internal.vantage;

/**
 * Keeps the clocks of two points together, by the traffic of one pair of hosts. Queues make delays uneven, so only what
 * no path can do counts as drift: both directions seem to pass the same point first.
 */
final class Drift {
    private static final long UNKNOWN = Long.MIN_VALUE;

    /** With one direction alone, a longer delay is taken for drift, little by little. */
    private static final long LONGEST_DELAY_NANOS = 1_000_000;

    private static final int PATIENCE = 64;

    private final Point one;
    private final Point other;

    /** How much later the other point saw the latest packet of each direction, without the shifts. */
    private final long[] delays = {UNKNOWN, UNKNOWN};

    Drift(Point one, Point other) {
        this.one = one;
        this.other = other;
    }

    boolean joins(Point point) {
        return one.equals(point) || other.equals(point);
    }

    /** Takes a packet that one of the two saw so long after the other. */
    void note(Point point, boolean forward, long delay) {
        int way = forward ? 0 : 1;
        delays[way] = point.equals(other) ? delay : -delay;
        long there = delays[way] + other.shift - one.shift;
        if (delays[1 - way] == UNKNOWN) {
            correct((there - Math.max(-LONGEST_DELAY_NANOS, Math.min(LONGEST_DELAY_NANOS, there))) / PATIENCE);
            return;
        }
        long back = delays[1 - way] + other.shift - one.shift;
        if (Long.signum(there) == Long.signum(back)) {
            long least = Math.min(Math.abs(there), Math.abs(back));
            correct(Long.signum(there) * Math.min(Math.abs(there + back) / 2, 2 * least));
        }
    }

    /** They meet half-way, since either may be held in place by further points. */
    private void correct(long otherAhead) {
        long share = one.clock.isReference() ? 0 : other.clock.isReference() ? otherAhead : otherAhead / 2;
        one.shift += share;
        other.shift -= otherAhead - share;
    }
}
