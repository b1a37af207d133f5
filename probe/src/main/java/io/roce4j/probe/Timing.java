package io.roce4j.probe;

/**
 * When an expected packet may come, in nanoseconds since the script last sent a packet or posted a request.
 *
 * @param within the latest time, or {@link #OPEN}; for silence, how long it lasts from now
 * @param rewinds whether requests with earlier PSNs may come first
 */
record Timing(long after, long within, boolean rewinds) {
    static final long OPEN = -1;
    static final Timing USUAL = new Timing(0, OPEN, false);
}
