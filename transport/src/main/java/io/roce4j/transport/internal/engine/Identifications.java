package io.roce4j.transport.internal.engine;

/**
 * The IPv4 Identifications of one sender's packets to one queue pair. A socket hides that field, and the receiver solves the
 * ICRC for it, so some damage looks like another Identification. Most senders keep it constant or count, and once that is
 * proven, a value out of line shows such damage.
 */
final class Identifications {
    private static final int PROOF = 8;
    /** GSO numbers the pieces of each datagram from 0 to below this. */
    private static final int GSO_SEGMENTS = 128;
    /** How far reordering and loss may take a counter from its last value. */
    private static final int BEHIND = 64;

    private static final int AHEAD = 512;
    /** Linux, and so rxe, counts in bursts, and after a pause adds up to one for each clock tick. */
    private static final long NANOS_PER_TICK = 1_000_000;

    final int key;
    private int last;
    private long lastTime;
    private int packets;
    private int repeats;
    private boolean jumps;

    Identifications(int key) {
        this.key = key;
    }

    /**
     * Tells whether {@code value} is in line, or nothing is proven.
     *
     * @param senderLast the last value of the sender's packets to any queue pair, for one that has a single counter
     */
    boolean admits(int value, int senderLast, long now) {
        return jumps || packets < PROOF || isInLine(value, senderLast, now);
    }

    /** Learns from a packet that was accepted. */
    void add(int value, int senderLast, long now) {
        if (jumps) {
            return;
        }
        jumps = packets > 0 && !isInLine(value, senderLast, now);
        repeats = !isSteady(value) ? 0 : Math.min(PROOF, repeats + (value == last || value == 0 ? 1 : 0));
        packets = Math.min(PROOF, packets + 1);
        last = value;
        lastTime = now;
    }

    private boolean isInLine(int value, int senderLast, long now) {
        long ahead = AHEAD + (now - lastTime) / NANOS_PER_TICK;
        return isSteady(value)
                || (repeats < PROOF && (follows(value, last, ahead) || follows(value, senderLast, AHEAD)));
    }

    private boolean isSteady(int value) {
        return value == last || (value < GSO_SEGMENTS && last < GSO_SEGMENTS);
    }

    private static boolean follows(int value, int earlier, long ahead) {
        return ((value - earlier + BEHIND) & 0xFFFF) <= BEHIND + ahead;
    }
}
