package io.roce4j.run.internal.verbs;

import io.roce4j.transport.Sge;
import io.roce4j.transport.internal.host.Host;

/** A program's posted receives. Posting one rings no doorbell, so each is taken when a packet needs it. */
final class ReceiveRing {
    // struct rxe_recv_wqe
    private static final int SGE_COUNT = 28;
    private static final int SGES = 40;

    private final int maxSge;
    private Ring ring;

    ReceiveRing(Rings rings, int depth, int maxSge) {
        this.maxSge = maxSge;
        ring = rings.create(depth, SGES + maxSge * ScatterList.ENTRY_SIZE);
    }

    Ring ring() {
        return ring;
    }

    int maxSge() {
        return maxSge;
    }

    /** Gives {@code sink} the oldest receive, and tells whether there was one. */
    boolean take(Host.ReceiveSink sink) {
        if (ring.waiting() == 0) {
            return false;
        }
        int at = ring.slot(ring.own());
        long id = ring.bytes().getLong(at);
        int count = ring.bytes().getInt(at + SGE_COUNT);
        Sge[] buffers =
                count < 0 || count > maxSge ? ScatterList.unusable() : ScatterList.read(ring.bytes(), at + SGES, count);
        ring.consumeUpTo(ring.next(ring.own()));
        sink.post(id, buffers);
        return true;
    }

    void resize(int depth) {
        ring = ring.resized(depth, false);
    }
}
