package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Transport;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Counter;
import io.roce4j.transport.QpState;
import io.roce4j.transport.internal.engine.Sender;
import io.roce4j.transport.internal.queue.QpContext;

/** The requester of UC and UD: a request is complete once its last packet has left. */
final class UnreliableRequester extends Requester {
    private long nextSequence;
    private final Sender sender = new Sender() {
        @Override
        protected boolean transmit() {
            return sendBurst();
        }

        @Override
        protected void onFault(Throwable thrown) {
            qp.crash(thrown);
        }
    };

    UnreliableRequester(QpContext qp) {
        super(qp);
    }

    @Override
    public void resume() {
        qp.engine.schedule(sender);
    }

    @Override
    void halt() {}

    private boolean sendBurst() {
        int allowed = hasWork() ? qp.beginTurn(Sender.BURST) : 0;
        for (int sent = 0; sent < allowed && hasWork() && qp.engine.outbox.isWritable(); sent++) {
            advance(queue.at(queue.head()));
        }
        checkDrained();
        return allowed > 0 && hasWork();
    }

    private boolean hasWork() {
        return !queue.isEmpty() && (qp.state == QpState.RTS || queue.head() < unstarted);
    }

    private void advance(WorkRequest request) {
        if (queue.head() == unstarted) {
            start(request);
            nextSequence = request.firstSequence;
        }
        if (qp.transport == Transport.UD && request.packets > 1) {
            // C10-93.1.1: a datagram above the MTU sends nothing and raises no error.
            qp.count(Counter.UNRELIABLE_DROPS);
            nextFreeSequence = request.firstSequence;
            request.packets = 0;
        }
        if (request.packets > 0 && writer.write(request, nextSequence++, false, false) == RequestWriter.BAD_BUFFER) {
            request.failure = CompletionStatus.LOCAL_PROTECTION_ERROR;
        }
        if (request.failure != null && qp.hasFaulted()) {
            CompletionStatus status = request.failure;
            queue.complete(status);
            qp.failAfter(status);
        } else if (request.failure != null) {
            qp.state = QpState.SQE;
            queue.complete(request.failure);
            flush();
        } else if (nextSequence == request.endSequence()) {
            queue.complete(CompletionStatus.SUCCESS);
        }
    }
}
