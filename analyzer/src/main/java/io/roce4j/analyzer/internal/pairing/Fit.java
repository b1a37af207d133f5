package io.roce4j.analyzer.internal.pairing;

/**
 * How one flow's latest responses agree with another's requests.
 *
 * @param early one was recorded before the request with its PSN
 * @param landed responses whose PSN is one that was seen sent, whether or not they agree with it
 * @param hits of those, the ones that agree with the request there
 * @param completions of those, the ones that complete a message
 * @param delay the shortest time from a request to its response
 */
record Fit(boolean contradicted, boolean early, int landed, int hits, int completions, int misses, long delay) {
    int score() {
        return contradicted ? Integer.MIN_VALUE : 2 * (hits + completions) - misses;
    }

    /** Delays that differ by less than half tell nothing. */
    int delayClass() {
        return Long.SIZE - Long.numberOfLeadingZeros(Math.abs(delay) >> 12);
    }
}
