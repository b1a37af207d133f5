package io.roce4j.analyzer.internal.sequence;

/** What a flow's IPv4 Identifications tell of the order in which its packets left their sender. */
final class Identifications {
    /** Senders that batch with GSO count from 0 in each batch, so their low ones repeat. */
    private static final int ABOVE_ANY_BATCH = 256;

    private static final int FARTHEST = 16_384;

    private int last = -1;
    private boolean vary;
    private boolean restart;

    void note(int id) {
        vary |= last >= 0 && id != last;
        restart |= id == 0;
        last = id;
    }

    /** Whether a resend would have had another. */
    boolean tells(int id) {
        return vary && id >= (restart ? ABOVE_ANY_BATCH : 0);
    }

    /** Whether a packet with the same Identification and ICRC as an earlier one must be that very packet. */
    boolean provesCopy(int id) {
        return vary && id >= ABOVE_ANY_BATCH;
    }

    /** How many packets after the other one was sent: negative if before it, and 0 if that does not show. */
    int order(int id, int other) {
        int distance = (short) (id - other);
        return tells(id) && tells(other) && Math.abs(distance) < FARTHEST ? distance : 0;
    }

    int last() {
        return last;
    }
}
