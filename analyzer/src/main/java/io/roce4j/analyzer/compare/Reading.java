package io.roce4j.analyzer.compare;

/**
 * One figure of one run.
 *
 * @param samples the operations or independent events behind it
 * @param weight the operations, packets or frames that it is about; above 0
 * @param slack the logarithm of a factor by which it may be too low, besides what few samples explain
 */
record Reading(double value, double samples, double weight, double slack) {
    /** With up to the square of this many, a percentile may fall anywhere up to the next one in another run. */
    private static final double UNSTEADY = 16;

    static Reading of(double value, double operations, double slack) {
        return new Reading(value, operations, operations, slack);
    }

    static Reading ofPercentile(double micros, double nextMicros, double operations) {
        double spread = Math.max(0, Math.log1p(nextMicros) - Math.log1p(micros));
        return of(micros, operations, spread * Math.min(1, UNSTEADY / Math.sqrt(operations)));
    }

    static Reading ofEvents(double count, double independent, double among) {
        return new Reading(count / among, independent, among, 0);
    }

    /** As a stand-in for another route's, which has other cables and neighbours. */
    Reading borrowed() {
        return new Reading(value, samples / 4, weight, slack);
    }
}
