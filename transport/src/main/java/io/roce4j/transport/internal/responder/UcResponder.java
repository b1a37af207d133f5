package io.roce4j.transport.internal.responder;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.transport.Counter;
import io.roce4j.transport.QpState;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import org.jspecify.annotations.Nullable;

/** The responder of an unreliable connection: it never replies, and a fault costs only the message. */
final class UcResponder implements Responder {
    private final QpContext qp;
    private final MessageAssembler messages;
    private int expectedPsn;

    UcResponder(QpContext qp) {
        this.qp = qp;
        messages = new MessageAssembler(qp, null);
    }

    @Override
    public void expect(int psn) {
        expectedPsn = psn;
    }

    @Override
    public int expectedPsn() {
        return expectedPsn;
    }

    @Override
    public void onRequest(PacketView packet, Arrival arrival) {
        if (messages.isInsideMessage()
                && (packet.psn() != expectedPsn || packet.opcode().position().starts())) {
            dropMessage(Refusal.OPCODE_ORDER);
            if (qp.state == QpState.ERR) {
                return;
            }
        }
        expectedPsn = Psn.add(packet.psn(), 1);
        Refusal refusal = messages.accept(packet, arrival);
        if (refusal != null && refusal.effect == Refusal.Effect.LOCAL) {
            qp.count(refusal.counter);
            messages.fail(refusal);
            refusal.end(qp);
        } else if (refusal != null) {
            dropMessage(refusal);
        }
    }

    @Override
    public ReceiveQueue.@Nullable Receive stop() {
        return messages.abandon();
    }

    private void dropMessage(Refusal refusal) {
        qp.count(refusal.counter);
        qp.count(Counter.UNRELIABLE_DROPS);
        if (qp.sharesReceives) {
            messages.fail(refusal);
        } else {
            messages.restart();
        }
    }
}
