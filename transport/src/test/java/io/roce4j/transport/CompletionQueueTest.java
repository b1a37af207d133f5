package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.RETRY_EXCEEDED;
import static io.roce4j.transport.VerbsException.Reason.BUSY;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CompletionQueueTest extends TwoSides {
    private static final Duration BRIEF = Duration.ofMillis(5);

    @Test
    void refusesBadCapacitiesAndClosingWhileInUse() {
        assertRefused(INVALID_ARGUMENT, "from 1 to", () -> a.device.createCompletionQueue(0));
        assertRefused(
                INVALID_ARGUMENT, "from 1 to", () -> a.device.createCompletionQueue(DeviceLimits.MAX_CQ_ENTRIES + 1));
        assertRefused(INVALID_ARGUMENT, "without a channel", a.device.createCompletionQueue(1)::requestNotify);
        assertRefused(BUSY, "1 queue pair", a.cq::close);
        assertRefused(BUSY, "1 completion queue", a.channel::close);
    }

    @ParameterizedTest
    @EnumSource
    void notifiesOncePerRequest(QpType type) throws InterruptedException {
        connect(type);
        deliver(1, false);
        assertThat(b.channel.await(BRIEF)).isEmpty();
        b.cq.requestNotify();
        assertThat(b.channel.await(BRIEF)).as("only a new completion fires").isEmpty();
        deliver(2, false);
        assertThat(b.channel.await(BRIEF)).contains(b.cq);
        deliver(3, false);
        assertThat(b.channel.await(BRIEF)).isEmpty();
        assertThat(b.drained()).containsExactly("1 SUCCESS", "2 SUCCESS", "3 SUCCESS");
    }

    @Test
    void solicitedNotificationWaitsForASolicitedMessageOrAFailure() throws InterruptedException {
        b.cq.requestNotifySolicited();
        deliver(1, false);
        assertThat(b.channel.await(BRIEF)).isEmpty();
        deliver(2, true);
        assertThat(b.channel.await(BRIEF)).contains(b.cq);
        b.cq.requestNotifySolicited();
        b.qp.postReceive(3);
        b.qp.modify(QpState.ERR);
        assertThat(b.channel.await(BRIEF)).contains(b.cq);
    }

    @Test
    void drainingAnEmptyQueueWithAChannelTakesNoTime() throws InterruptedException {
        a.cq.requestNotify();
        assertThat(a.cq.drain()).isEmpty();
        assertThat(network.nanoTime()).isZero();
        assertThat(a.cq.await(BRIEF)).isEmpty();
        assertThat(network.nanoTime()).isEqualTo(BRIEF.toNanos());
    }

    @Test
    void timestampsAreOnTheDevicesClock() {
        network.setFaults(Faults.NONE.withDelay(BRIEF));
        a.cq.enableTimestamps();
        b.qp.postReceive(1);
        a.qp.post(send());
        assertThat(a.next().timestamp()).isEqualTo(2 * BRIEF.toNanos());
        assertThat(b.next().timestamp()).isZero();
    }

    @Test
    void resizingKeepsTheCompletions() {
        deliver(1, false);
        deliver(2, false);
        assertRefused(INVALID_ARGUMENT, "holds 2 completions", () -> b.cq.resize(1));
        assertRefused(INVALID_ARGUMENT, "from 1 to", () -> b.cq.resize(DeviceLimits.MAX_CQ_ENTRIES + 1));
        b.cq.resize(2);
        b.cq.resize(3);
        deliver(3, false);
        Completion[] into = new Completion[2];
        assertThat(b.cq.capacity()).isEqualTo(3);
        assertThat(b.cq.poll(into)).isEqualTo(2);
        assertThat(into).extracting(Completion::id).containsExactly(1L, 2L);
        assertThat(b.drained()).containsExactly("3 SUCCESS");
    }

    @Test
    void overflowFailsTheQueuePairAndAcknowledgesNothing() {
        b.cq.resize(1);
        deliver(1, false);
        a.cq.drain();
        b.qp.postReceive(2);
        assertThat(a.run(send())).isEqualTo(RETRY_EXCEEDED);
        assertThat(b.cq.hasOverflowed()).isTrue();
        assertThat(b.qp.state()).isEqualTo(QpState.ERR);
        assertThat(b.device.drainEvents())
                .containsExactly(
                        new AsyncEvent(AsyncEvent.Type.CQ_ERROR, b.cq), new AsyncEvent(AsyncEvent.Type.QP_FATAL, b.qp));
        assertThat(b.drained()).containsExactly("1 SUCCESS");
    }

    @Test
    void overflowOnTheSendSideFailsTheSender() {
        a.cq.resize(1);
        for (int i = 0; i < 3; i++) {
            a.qp.post(SendRequest.write(a.slice(0, 1), b.region.remote(0)).id(i));
        }
        network.settle();
        assertThat(a.qp.state()).isEqualTo(QpState.ERR);
        assertThat(a.drained()).containsExactly("0 SUCCESS");
    }

    private void deliver(long id, boolean solicited) {
        b.qp.postReceive(id, b.slice(0, 64));
        a.qp.post(send().solicited(solicited));
        network.settle();
    }

    @Test
    void waitingAfterAnOverflowSaysSoOnce() throws InterruptedException {
        a.cq.resize(1);
        a.qp.post(SendRequest.write(a.slice(0, 1), b.region.remote(0)));
        a.qp.post(SendRequest.write(a.slice(0, 1), b.region.remote(0)));
        network.settle();

        assertThat(a.next().isSuccess()).isTrue();
        assertRefused(VerbsException.Reason.FULL, "overflowed", a::next);
        assertThat(a.cq.await(Side.PATIENCE)).isEmpty();
    }
}
