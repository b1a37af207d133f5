package io.roce4j.analyzer.internal.track;

import static io.roce4j.analyzer.internal.track.Shared.MILLISECOND;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import io.roce4j.codec.Psn;
import org.jspecify.annotations.Nullable;

/** Tells a packet that was captured twice from one that was sent twice. */
final class RecentPackets {
    /** Senders that batch with GSO count their Identifications from 0 in each batch, so low ones repeat. */
    private static final int FIRST_TELLING_ID = 256;

    static final int KEPT = 4;

    enum Likeness {
        OTHER,
        /** The same bytes so soon after that it is a copy or a very quick retransmission. */
        COPY_OR_RESEND,
        COPY
    }

    private final @Nullable Sighting[] ring = new Sighting[KEPT];
    private int next;
    int highestPsn = -1;
    int lastId = -1;
    boolean idsVary;

    void noteIdentification(int id) {
        idsVary |= lastId >= 0 && id != lastId;
        lastId = id;
    }

    Likeness compare(Sighting earlier, Sighting packet) {
        if (earlier.psn != packet.psn
                || earlier.icrc != packet.icrc
                || earlier.code != packet.code
                || earlier.ipId != packet.ipId
                || earlier.length != packet.length) {
            return Likeness.OTHER;
        }
        long apart = Math.abs(packet.time - earlier.time);
        if ((earlier.place != packet.place && apart < 1000 * MILLISECOND)
                || (tellsOrder(packet) && apart < 50 * MILLISECOND)) {
            return Likeness.COPY;
        }
        return apart < MILLISECOND ? Likeness.COPY_OR_RESEND : Likeness.OTHER;
    }

    /** Negative if the Identifications show that {@code packet} left its sender first, positive if last, else 0. */
    int sendOrder(Sighting packet, Sighting other) {
        boolean telling = tellsOrder(packet) && tellsOrder(other);
        int distance = (short) (packet.ipId - other.ipId);
        return telling && Math.abs(distance) < 4096 ? distance : 0;
    }

    /** The latest of the remembered packets that this one repeats, if any. Requests have a longer memory elsewhere. */
    @Nullable
    Sighting findTwin(Sighting packet) {
        if (Psn.distance(highestPsn, packet.psn) > 0) {
            return null;
        }
        for (int age = 1; age <= KEPT; age++) {
            Sighting earlier = ring[(next - age) & (KEPT - 1)];
            if (earlier != null && compare(earlier, packet) != Likeness.OTHER) {
                return earlier;
            }
        }
        return null;
    }

    void remember(Sighting packet) {
        Sighting slot = ring[next];
        if (highestPsn < 0 || Psn.distance(highestPsn, packet.psn) > 0) {
            highestPsn = packet.psn;
        }
        if (slot == null) {
            slot = new Sighting();
            ring[next] = slot;
        }
        slot.copySighting(packet);
        next = (next + 1) & (KEPT - 1);
    }

    /** Stands for packets that the next ones will push out anyway. */
    void skip(long packets) {
        next = (int) (next + packets) & (KEPT - 1);
    }

    static void reportCopy(Sheet sheet, Sighting earlier, Sighting copy, Likeness likeness) {
        sheet.raise(
                        Rule.CAPTURE_DUPLICATE,
                        copy.frame,
                        likeness == Likeness.COPY
                                ? "This is the packet of frame %d, captured again; it was sent only once."
                                : "This repeats frame %d within a millisecond: it may be either the same packet captured twice or a retransmission.",
                        earlier.frame)
                .evidence(earlier.frame);
    }

    private boolean tellsOrder(Sighting packet) {
        return idsVary && packet.ipId >= FIRST_TELLING_ID;
    }
}
