package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.CLOSED;
import static io.roce4j.transport.VerbsException.Reason.FULL;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static io.roce4j.transport.VerbsException.Reason.UNSUPPORTED;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PostingTest extends TwoSides {
    @Test
    void aBatchGoesOutOnlyWhenCompleted() {
        byte[] data = a.fill(0, 8);
        try (SendBatch batch = a.qp.startBatch()) {
            SendRequest request = SendRequest.write(a.slice(0, 8), b.region.remote(0));
            batch.add(request.id(1)).add(request.remote(b.region.remote(8)).id(2));
            network.settle();
            assertThat(a.drained()).isEmpty();
            batch.complete();
            assertRefused(CLOSED, "batch", () -> batch.add(request));
        }
        network.settle();
        assertThat(a.drained()).containsExactly("1 SUCCESS", "2 SUCCESS");
        assertThat(b.memory.read(0, 8)).isEqualTo(b.memory.read(8, 8)).isEqualTo(data);
    }

    @Test
    void anAbortedOrUnfinishedBatchLeavesNoTrace() {
        a.qp.startBatch().add(send()).abort();
        try (SendBatch batch = a.qp.startBatch()) {
            batch.add(send());
        }
        a.qp.modify(QpState.ERR);
        assertThat(a.drained()).isEmpty();
        assertThat(a.device.counters()).containsEntry(Counter.PACKETS_SENT, 0L);
    }

    @Test
    void fullQueuesRefuseAndKeepWhatTheyHave() {
        a = new Side(
                a.device,
                QpType.RC,
                config -> config.sendDepth(2)
                        .receiveDepth(1)
                        .maxSendSge(1)
                        .maxReceiveSge(1)
                        .maxInline(4));
        a.qp.connect(b.qp.endpoint());
        a.qp.post(send().id(1));
        assertRefused(FULL, "no room for 2 more", a.qp.startBatch().add(send()).add(send())::complete);
        assertRefused(INVALID_ARGUMENT, "2 entries", () -> a.qp.post(send(a.slice(0, 1), a.slice(1, 1))));
        assertRefused(INVALID_ARGUMENT, "inline data", () -> a.qp.post(SendRequest.sendInline(new byte[5])));
        assertRefused(INVALID_ARGUMENT, "2 entries", () -> a.qp.postReceive(0, a.slice(0, 1), a.slice(1, 1)));
        a.qp.post(send().id(2));
        a.qp.postReceive(3);
        assertRefused(FULL, "send queue", () -> a.qp.post(send()));
        assertRefused(FULL, "receive queue", () -> a.qp.postReceive(0));
        a.qp.modify(QpState.ERR);
        assertThat(a.drained()).containsExactly("1 FLUSHED", "2 FLUSHED", "3 FLUSHED");
    }

    @Test
    void anOperationThatIsNotEnabledIsAClearError() {
        SendRequest read = SendRequest.read(a.slice(0, 8), b.region.remote(0));
        Side narrow = new Side(a.device, QpType.RC, config -> config.operations(Set.of(SendOpcode.SEND)));
        narrow.qp.connect(b.qp.endpoint());
        assertRefused(UNSUPPORTED, "READ was not enabled", () -> narrow.qp.post(read));
        assertRefused(
                UNSUPPORTED,
                "READ was not enabled",
                () -> narrow.qp.startBatch().add(read));
        assertRefused(
                UNSUPPORTED,
                "UD queue pairs have no WRITE",
                () -> QpConfig.of(QpType.UD, a.cq).operations(Set.of(SendOpcode.WRITE)));
        connect(QpType.UC);
        assertRefused(UNSUPPORTED, "UC queue pairs have no READ", () -> a.qp.post(read));
        connect(QpType.RC, new QpAttributes().readDepth(0));
        assertRefused(UNSUPPORTED, "READ depth", () -> a.qp.post(read));
    }

    @Test
    void refusesMalformedRequests() {
        Sge huge = new Sge(0, DeviceLimits.MAX_MESSAGE_LENGTH, 0);
        assertRefused(INVALID_ARGUMENT, "length of a message", () -> a.qp.post(send(huge, a.slice(0, 1))));
        assertRefused(
                INVALID_ARGUMENT,
                "cannot carry",
                () -> SendRequest.read(huge, b.region.remote(0)).immediate(1));
        assertRefused(
                INVALID_ARGUMENT, "cannot invalidate", () -> send().immediate(1).invalidate(1));
        assertRefused(
                INVALID_ARGUMENT, "only a request on a UD", () -> a.qp.post(a.datagramTo(b.device.address(), 20)));
        connect(QpType.UD);
        assertRefused(INVALID_ARGUMENT, "needs a destination", () -> a.qp.post(SendRequest.send()));
        AddressHandle foreign = a.device.allocateDomain().createAddressHandle(AddressVector.to(b.device.address()));
        assertRefused(
                INVALID_ARGUMENT,
                "another protection domain",
                () -> a.qp.post(SendRequest.send().to(foreign, 20, 0)));
        foreign.close();
        assertRefused(
                CLOSED, "address handle", () -> a.qp.post(SendRequest.send().to(foreign, 20, 0)));
    }

    @Test
    void inlineDataIsCopiedWhenPosted() {
        byte[] data = {1, 2, 3};
        a.qp.post(SendRequest.sendInline(data));
        data[0] = 9;
        network.advance(Duration.ofMillis(2));
        b.qp.postReceive(1, b.slice(0, 3));
        assertThat(a.next().length()).isEqualTo(3);
        assertThat(a.run(SendRequest.writeInline(data, b.region.remote(3)))).isEqualTo(SUCCESS);
        assertThat(b.memory.read(0, 6)).containsExactly(1, 2, 3, 9, 2, 3);
    }

    @Test
    void onlySignalledRequestsAndFailuresComplete() {
        SendRequest quiet = SendRequest.write(a.slice(0, 8), b.region.remote(0)).signaled(false);
        a.qp.post(quiet.id(1));
        a.qp.post(SendRequest.write(a.slice(0, 8), b.region.remote(0)).id(2));
        a.qp.post(quiet.id(3));
        a.qp.post(SendRequest.write(new Sge(a.region.address(), 8, a.region.lkey() + 1), b.region.remote(0))
                .signaled(false)
                .id(4));
        a.qp.post(quiet.id(5));
        network.settle();
        assertThat(a.drained()).containsExactly("2 SUCCESS", "4 LOCAL_PROTECTION_ERROR", "5 FLUSHED");

        a = new Side(a.device, QpType.UC, config -> config.signalAll(true));
        a.qp.connect(b.qp.endpoint());
        assertThat(a.run(send().signaled(false))).isEqualTo(SUCCESS);
    }
}
