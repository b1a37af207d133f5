package io.roce4j.analyzer;

/**
 * Where a requester's time went, from its first request to its last reply, as seen at the capture point. For a host or
 * a capture it is the sum over their requesters. The constructor is not API.
 *
 * @param sendingNanos its data, or that of its READs, was passing for the first time
 * @param idleNanos no operation was outstanding
 * @param waitingForPeerNanos operations were outstanding, and no data passed
 * @param recoveringNanos from the first sending of a packet that had to be sent again, to the last resend
 * @param waitingForReceiveNanos the same, after an RNR NAK
 * @param pausedNanos pause frames held its packets back
 * @param unknownNanos the capture lacks the packets that would tell
 * @param outstanding the mean number of operations under way, while any was
 */
public record TimeSplit(
        long sendingNanos,
        long idleNanos,
        long waitingForPeerNanos,
        long recoveringNanos,
        long waitingForReceiveNanos,
        long pausedNanos,
        long unknownNanos,
        double outstanding) {

    /** All parts together. */
    public long totalNanos() {
        return busyNanos() + idleNanos + unknownNanos;
    }

    /** The time in which operations are known to have been under way. */
    public long busyNanos() {
        return sendingNanos + waitingForPeerNanos + recoveringNanos + waitingForReceiveNanos + pausedNanos;
    }
}
