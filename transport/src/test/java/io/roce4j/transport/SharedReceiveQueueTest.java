package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.LOCAL_LENGTH_ERROR;
import static io.roce4j.transport.VerbsException.Reason.BUSY;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedReceiveQueueTest extends TwoSides {
    private final SharedReceiveQueue shared = b.pd.createSharedReceiveQueue(4, 1);

    @Test
    void queuePairsOfAnyDomainDrawOnItUntilItsLimit() {
        Side first = new Side(a.device, QpType.RC);
        Side second = new Side(a.device, QpType.RC);
        QueuePair one = sharing(first);
        QueuePair two = sharing(second);
        IntStream.range(0, 3).forEach(id -> shared.postReceive(id, b.slice(8L * id, 8)));
        shared.armLimit(2);
        first.run(SendRequest.send(first.slice(0, 8)));
        assertThat(b.events()).isEmpty();
        second.run(SendRequest.send(second.slice(0, 8)));
        first.run(SendRequest.send());
        assertThat(b.device.drainEvents()).containsExactly(new AsyncEvent(AsyncEvent.Type.SRQ_LIMIT_REACHED, shared));
        assertThat(shared.limit()).isZero();
        assertThat(b.cq.drain())
                .allMatch(Completion::isSuccess)
                .extracting(Completion::id, Completion::qpNumber)
                .containsExactly(tuple(0L, one.number()), tuple(1L, two.number()), tuple(2L, one.number()));
    }

    @Test
    void itsReceivesOutliveAQueuePair() {
        QueuePair qp = sharing(new Side(a.device, QpType.RC));
        shared.postReceive(1);
        assertRefused(INVALID_ARGUMENT, "shared receive queue", () -> qp.postReceive(2));
        assertRefused(INVALID_ARGUMENT, "limit", () -> shared.armLimit(5));
        assertRefused(BUSY, "1 queue pair", shared::close);
        qp.modify(QpState.ERR);
        assertThat(b.events()).containsExactly(AsyncEvent.Type.QP_LAST_WQE_REACHED);
        qp.close();
        assertThat(b.drained()).isEmpty();
        assertThat(shared.size()).isEqualTo(1);
    }

    @Test
    void aDroppedUcMessageCompletesItsSharedReceive() {
        Side sender = new Side(a.device, QpType.UC);
        QueuePair qp = sharing(sender);
        shared.postReceive(1, b.slice(0, 4));
        sender.run(SendRequest.send(sender.slice(0, 8)));
        assertThat(b.next().status()).isEqualTo(LOCAL_LENGTH_ERROR);
        assertThat(qp.state()).isEqualTo(QpState.RTS);
    }

    private QueuePair sharing(Side peer) {
        QueuePair qp = b.device
                .allocateDomain()
                .createQueuePair(QpConfig.of(peer.qp.config().type(), b.cq).sharedReceiveQueue(shared));
        QueuePair.connect(peer.qp, qp);
        return qp;
    }
}
