package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;

/**
 * The port through which each address of a simulated network is attached to one switch. An ECN-capable packet that leaves
 * the port's output queue is marked with a probability that rises from 0 at {@code markFrom} queued bytes to {@code
 * markProbability} at {@code markAllFrom}, and is 1 beyond.
 *
 * @param bitsPerSecond the speed of the link, in each direction
 * @param queueBytes the size of the output queue; a packet that does not fit is dropped
 * @param markFrom the queued bytes at which marking starts (Kmin)
 * @param markAllFrom the queued bytes from which every packet is marked (Kmax)
 * @param markProbability the probability of a mark just below that (Pmax)
 */
public record SwitchPort(long bitsPerSecond, int queueBytes, int markFrom, int markAllFrom, double markProbability) {
    /**
     * What a port's output queue has done.
     *
     * @param packets the packets that it took
     * @param marked those of them that it marked
     * @param dropped the packets that it had no room for
     */
    public record Counts(long packets, long marked, long dropped) {}

    /** Checks the ranges. */
    public SwitchPort {
        Checks.inRange("the speed in bit/s", bitsPerSecond, 1000, Long.MAX_VALUE);
        Checks.inRange("the size of the queue", queueBytes, 1, Integer.MAX_VALUE);
        Checks.inRange("the start of marking", markFrom, 0, markAllFrom);
        Checks.probability("the marking", markProbability);
    }

    /** Returns a port that marks up to 5% of the packets from a fiftieth of its queue on, and all from a half on. */
    public static SwitchPort of(long bitsPerSecond, int queueBytes) {
        return new SwitchPort(bitsPerSecond, queueBytes, queueBytes / 50, queueBytes / 2, 0.05);
    }
}
