package io.roce4j.analyzer.internal.findings;

/** Where the rules about the fabric begin to apply. Each rule's explanation gives the reason. */
public final class Thresholds {
    public static final int STORM_MILLIS = 100;
    public static final int INCAST_SENDERS = 4;
    public static final int INCAST_MARKS = 16;
    public static final int INCAST_FACTOR = 3;
    public static final int IGNORED_MARKS = 8;
    public static final int SLOW_FACTOR = 4;
    public static final int SLOW_MICROS = 30;
    public static final int SLOW_OPERATIONS = 8;
    public static final double PACE_FACTOR = 2.5;
    public static final int TAIL_OPERATIONS = 4;
    public static final int LATE_STEPS = 4;
    public static final int LOSSY_RETRIES = 8;
    public static final int LOSSY_FACTOR = 10;
    public static final int PEERS = 3;

    /** So many connections of a pair of hosts are asked about each that failed. */
    public static final int WITNESSES = 256;

    private Thresholds() {}
}
