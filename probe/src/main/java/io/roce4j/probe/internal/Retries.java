package io.roce4j.probe.internal;

/** A requester's timeout code and its two retry counts, as verbs give them. */
public record Retries(int timeout, int count, int rnrCount) {
    public static final int UNKNOWN = -1;
    public static final int UNLIMITED_RNR = 7;
    public static final Retries NOT_GIVEN = new Retries(UNKNOWN, UNKNOWN, UNKNOWN);

    /** Half a second is longer than a loaded machine stalls the probe. */
    public static final Retries USUAL = new Retries(17, 3, 3);

    /** Fills in what is unknown. */
    public Retries or(Retries other) {
        return new Retries(
                timeout == UNKNOWN ? other.timeout : timeout,
                count == UNKNOWN ? other.count : count,
                rnrCount == UNKNOWN ? other.rnrCount : rnrCount);
    }
}
