package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Two devices on a simulated network, which start with an RC connection at MTU 1024. */
abstract class TwoSides {
    static final int MTU = 1024;

    final SimulatedNetwork network = SimulatedNetwork.create(1);
    Side a;
    Side b;

    TwoSides() {
        connect(QpType.RC);
    }

    static void assertRefused(VerbsException.Reason reason, String cause, ThrowingCallable call) {
        assertThatThrownBy(call)
                .hasMessageContaining(cause)
                .isInstanceOfSatisfying(
                        VerbsException.class, e -> assertThat(e.reason()).isEqualTo(reason));
    }

    final void connect(QpType type) {
        connect(type, new QpAttributes());
    }

    final void connect(QpType type, QpAttributes attributes) {
        a = new Side(network.openDevice(), type);
        b = new Side(network.openDevice(), type);
        if (type == QpType.UD) {
            a.qp.activate(Side.QKEY);
            b.qp.activate(Side.QKEY);
        } else {
            QueuePair.connect(a.qp, b.qp, new QpAttributes().pathMtu(MTU).setAll(attributes));
        }
    }

    final void reconnect() {
        network.settle();
        a.qp.modify(QpState.RESET);
        b.qp.modify(QpState.RESET);
        QueuePair.connect(a.qp, b.qp, new QpAttributes().pathMtu(MTU));
    }

    /** A SEND from a to b, on any type of queue pair. */
    final SendRequest send(Sge... buffers) {
        return a.qp.config().type() == QpType.UD
                ? a.datagramTo(b.device.address(), b.qp.number(), buffers)
                : SendRequest.send(buffers);
    }
}
