package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static io.roce4j.transport.VerbsException.Reason.INVALID_STATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class QueuePairStateTest extends TwoSides {
    @ParameterizedTest
    @EnumSource
    void walksToRtsAndReportsItsAttributes(QpType type) {
        QueuePair qp = a.pd.createQueuePair(QpConfig.of(type, a.cq).sendDepth(5).maxInline(9));
        assertThat(qp.state()).isEqualTo(QpState.RESET);
        for (QpState state : List.of(QpState.INIT, QpState.RTR, QpState.RTS)) {
            QpAttributes required = required(type, state);
            for (QpAttributes.Name left : QpAttributes.Name.values()) {
                if (required.has(left)) {
                    assertRefused(
                            INVALID_ARGUMENT,
                            "needs [" + left + "]",
                            () -> qp.modify(state, required.only(name -> name != left)));
                }
            }
            qp.modify(state, required);
            assertThat(qp.state()).isEqualTo(state);
            assertThat(qp.query().only(required::has)).hasToString(required.toString());
        }
        assertThat(qp.config())
                .extracting(QpConfig::type, QpConfig::sendDepth, QpConfig::maxInline)
                .containsExactly(type, 5, 9);
    }

    @Test
    void refusesStepsAndAttributesThatTheTableLacks() {
        QueuePair qp = a.pd.createQueuePair(QpConfig.of(QpType.UC, a.cq));
        assertRefused(INVALID_STATE, "from RESET to RTR", () -> qp.modify(QpState.RTR));
        assertRefused(INVALID_STATE, "from RESET to ERR", () -> qp.modify(QpState.ERR));
        assertRefused(
                INVALID_ARGUMENT,
                "does not take [QKEY]",
                () -> qp.modify(QpState.INIT, required(QpType.UC, QpState.INIT).qkey(1)));
        assertRefused(
                INVALID_ARGUMENT,
                "does not take [TIMEOUT]",
                () -> a.qp.modify(QpState.RTS, new QpAttributes().timeout(1)));
        assertRefused(INVALID_STATE, "in RTS", () -> a.qp.connect(b.qp.endpoint()));
        assertRefused(INVALID_ARGUMENT, "IPv6", () -> qp.connect(new Endpoint(Side.address("::1"), 20, 0)));
        assertRefused(INVALID_ARGUMENT, "RETRY_COUNT must be from 0 to 7", () -> new QpAttributes().retryCount(8));
        assertRefused(INVALID_ARGUMENT, "not 1500", () -> new QpAttributes().pathMtu(1500));
        assertThat(qp.state()).isEqualTo(QpState.RESET);
    }

    @Test
    void refusesCapacitiesAboveTheLimits() {
        QpConfig config = QpConfig.of(QpType.RC, a.cq);
        assertRefused(INVALID_ARGUMENT, "send queue depth", () -> config.sendDepth(DeviceLimits.MAX_QUEUE_DEPTH + 1));
        assertRefused(
                INVALID_ARGUMENT, "receive queue depth", () -> config.receiveDepth(DeviceLimits.MAX_QUEUE_DEPTH + 1));
        assertRefused(INVALID_ARGUMENT, "entries of a send", () -> config.maxSendSge(DeviceLimits.MAX_SGE + 1));
        assertRefused(INVALID_ARGUMENT, "entries of a receive", () -> config.maxReceiveSge(DeviceLimits.MAX_SGE + 1));
        assertRefused(INVALID_ARGUMENT, "inline size", () -> config.maxInline(DeviceLimits.MAX_INLINE + 1));
    }

    @Test
    void postingWaitsForTheRightState() {
        QueuePair qp = a.pd.createQueuePair(QpConfig.of(QpType.RC, a.cq));
        assertRefused(INVALID_STATE, "RESET", () -> qp.postReceive(1));
        qp.modify(QpState.INIT, required(QpType.RC, QpState.INIT));
        qp.postReceive(1);
        qp.modify(QpState.RTR, required(QpType.RC, QpState.RTR));
        assertRefused(INVALID_STATE, "RTR", () -> qp.post(SendRequest.send()));
    }

    @Test
    void errorFlushesAndResetDiscards() {
        a.qp.post(send().id(1).signaled(false));
        a.qp.postReceive(2);
        a.qp.modify(QpState.ERR);
        a.qp.post(send().id(3).signaled(false));
        a.qp.postReceive(4);
        assertThat(a.drained()).containsExactly("1 FLUSHED", "2 FLUSHED", "3 FLUSHED", "4 FLUSHED");
        reconnect();
        a.qp.post(send().id(5));
        a.qp.postReceive(6);
        reconnect();
        a.qp.modify(QpState.ERR);
        assertThat(a.drained()).isEmpty();
    }

    @Test
    void drainingFinishesWhatHasStartedAndHoldsTheRest() throws InterruptedException {
        network.setFaults(Faults.NONE.withDelay(Duration.ofMillis(1)));
        a.qp.post(SendRequest.write(a.slice(0, Side.SIZE), b.region.remote(0)).id(1));
        a.qp.modify(QpState.SQD, new QpAttributes().notifyDrained(true));
        a.qp.post(SendRequest.write(a.slice(0, 1), b.region.remote(0)).id(2));
        assertThat(a.events()).isEmpty();
        assertThat(a.device.awaitEvent(Side.PATIENCE)).contains(new AsyncEvent(AsyncEvent.Type.SQ_DRAINED, a.qp));
        a.qp.modify(QpState.SQD, new QpAttributes().timeout(16));
        assertThat(b.run(SendRequest.read(b.slice(0, 8), a.region.remote(0)))).isEqualTo(SUCCESS);
        assertThat(a.drained()).containsExactly("1 SUCCESS");
        a.qp.modify(QpState.RTS);
        assertThat(a.next().id()).isEqualTo(2);
    }

    @Test
    void aDrainedQueuePairCanTakeAnotherPath() {
        a.qp.modify(QpState.SQD);
        a.qp.modify(QpState.SQD, new QpAttributes().path(AddressVector.to(Side.address("10.9.9.9"))));
        a.qp.modify(QpState.RTS);
        a.qp.post(SendRequest.write(a.slice(0, 8), b.region.remote(0)));
        network.advance(Duration.ofMillis(1));
        assertThat(a.drained()).isEmpty();
        a.qp.modify(QpState.SQD);
        a.qp.modify(QpState.SQD, new QpAttributes().path(AddressVector.to(b.device.address())));
        assertThat(a.next().status()).isEqualTo(SUCCESS);
    }

    @ParameterizedTest
    @EnumSource(names = {"UC", "UD"})
    void aSendErrorStopsOnlyTheSendQueue(QpType type) {
        connect(type);
        a.qp.postReceive(9, a.slice(0, 64));
        a.qp.post(send(new Sge(0, 8, 0)).id(1));
        a.qp.post(send().id(2));
        assertThat(a.qp.state()).isEqualTo(QpState.SQE);
        b.run(type == QpType.UD ? b.datagramTo(a.device.address(), a.qp.number()) : SendRequest.send());
        network.settle();
        assertThat(a.drained()).containsExactly("1 LOCAL_PROTECTION_ERROR", "2 FLUSHED", "9 SUCCESS");
        a.qp.modify(QpState.RTS);
        b.qp.postReceive(3, b.slice(0, 64));
        assertThat(a.run(send())).isEqualTo(SUCCESS);
        assertThat(b.next().id()).isEqualTo(3);
    }

    @Test
    void theFirstPacketInRtrRaisesAnEvent() {
        a.qp.modify(QpState.RESET);
        b.qp.modify(QpState.RESET);
        b.qp.modify(QpState.INIT, required(QpType.RC, QpState.INIT));
        b.qp.modify(
                QpState.RTR,
                required(QpType.RC, QpState.RTR)
                        .path(AddressVector.to(a.device.address()))
                        .destinationQp(a.qp.number())
                        .receivePsn(a.qp.endpoint().psn()));
        a.qp.connect(b.qp.endpoint());
        for (int i = 0; i < 2; i++) {
            assertThat(a.run(SendRequest.write(a.slice(0, 8), b.region.remote(0))))
                    .isEqualTo(SUCCESS);
        }
        assertThat(b.events()).containsExactly(AsyncEvent.Type.COMMUNICATION_ESTABLISHED);
    }

    private QpAttributes required(QpType type, QpState state) {
        QpAttributes set = new QpAttributes();
        if (state == QpState.INIT) {
            return type == QpType.UD ? set.qkey(7) : set.access(Set.of(Access.REMOTE_WRITE));
        }
        if (state == QpState.RTS) {
            return type == QpType.RC
                    ? set.sendPsn(5).timeout(14).retryCount(3).rnrRetry(2).readDepth(4)
                    : set.sendPsn(5);
        }
        if (type != QpType.UD) {
            set.path(AddressVector.to(b.device.address()))
                    .pathMtu(512)
                    .destinationQp(99)
                    .receivePsn(6);
        }
        return type == QpType.RC ? set.responderReadDepth(2).minRnrTimer(1) : set;
    }
}
