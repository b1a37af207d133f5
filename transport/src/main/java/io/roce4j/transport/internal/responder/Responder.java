package io.roce4j.transport.internal.responder;

import io.roce4j.codec.PacketView;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import org.jspecify.annotations.Nullable;

/** Executes the requests that arrive for one queue pair. A new one is made each time the queue pair is reset. */
public interface Responder {
    /** Returns a responder for the type of {@code qp}. */
    static Responder create(QpContext qp) {
        return switch (qp.config.type()) {
            case RC -> new RcResponder(qp);
            case UC -> new UcResponder(qp);
            case UD -> new UdResponder(qp);
        };
    }

    /** Sets the PSN of the next request. */
    default void expect(int psn) {}

    /** Returns the PSN of the next request, where there is such a thing. */
    default int expectedPsn() {
        return 0;
    }

    /** Handles a packet that is meant for this queue pair, and whose headers are all there. */
    void onRequest(PacketView packet, Arrival arrival);

    /** Goes on sending after the pacer held it back. */
    default void resume() {}

    /** Sends the acknowledgement that is due, and then nothing more. Returns the receive that was in use, if any. */
    default ReceiveQueue.@Nullable Receive stop() {
        return null;
    }
}
