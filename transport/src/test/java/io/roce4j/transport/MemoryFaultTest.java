package io.roce4j.transport;

import static io.roce4j.transport.AsyncEvent.Type.QP_FATAL;
import static io.roce4j.transport.CompletionStatus.LOCAL_PROTECTION_ERROR;
import static io.roce4j.transport.CompletionStatus.LOCAL_QP_OPERATION_ERROR;
import static io.roce4j.transport.CompletionStatus.REMOTE_OPERATION_ERROR;
import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryFaultTest extends TwoSides {
    @ParameterizedTest
    @CsvSource({"READ,true", "READ,false", "WRITE,true", "FETCH_ADD,true", "ATOMIC_WRITE,false", "FLUSH,true"})
    @Timeout(120)
    void aCutFileFailsTheRequestOnAWarmJvmAndLeaksNothing(
            SendOpcode opcode, boolean mappedByUs, @TempDir Path directory) throws IOException {
        try (Device client = Device.openLoopback();
                Device server = Device.openLoopback();
                FileChannel file = FileChannel.open(directory.resolve("store"), CREATE, READ, WRITE)) {
            Side other = new Side(client, QpType.RC);
            Side secret = new Side(server, QpType.RC);
            a = new Side(client, QpType.RC);
            b = new Side(server, QpType.RC);
            QueuePair.connect(other.qp, secret.qp, new QpAttributes().timeout(18));
            QueuePair.connect(a.qp, b.qp, new QpAttributes().timeout(18));
            Set<Access> rights = Access.readWrite();
            if (mappedByUs) {
                rights.add(Access.FLUSH_PERSISTENT);
            }
            MemoryRegion cut = b.pd.register(
                    mappedByUs
                            ? Memory.map(file, FileChannel.MapMode.READ_WRITE, 0, 8192)
                            : Memory.wrap(file.map(FileChannel.MapMode.READ_WRITE, 0, 8192)
                                    .slice(0, 8192)),
                    rights);
            secret.fill(0, 4096);
            SendRequest warmUp = SendRequest.read(other.slice(0, 4096), secret.region.remote(0));
            for (int round = 0; round < (opcode == SendOpcode.READ ? 200 : 1); round++) {
                assertThat(a.run(request(opcode, cut))).isEqualTo(SUCCESS);
                IntStream.range(0, 100).forEach(i -> other.qp.post(warmUp.signaled(i == 99)));
                assertThat(other.next().status()).isEqualTo(SUCCESS);
            }

            file.truncate(0);

            assertThat(a.run(request(opcode, cut))).isEqualTo(REMOTE_OPERATION_ERROR);
            assertThat(a.memory.read(0, 4096)).containsOnly(0);
            assertThat(b.qp.failure().orElseThrow()).contains("cut short");
            assertThat(server.drainEvents()).containsExactly(new AsyncEvent(QP_FATAL, b.qp));
            assertThat(other.run(warmUp)).isEqualTo(SUCCESS);
            assertThatThrownBy(() -> cut.memory().getLong(0)).isInstanceOf(UncheckedIOException.class);
        }
    }

    @Test
    void aReadThatFailsPartWayEndsWithANak() {
        MemoryRegion failing = b.pd.register(FailingStore.from(2 * MTU), Access.readWrite());
        assertThat(a.run(request(SendOpcode.READ, failing))).isEqualTo(REMOTE_OPERATION_ERROR);
        assertThat(b.device.counters())
                .containsEntry(Counter.REFUSED_MEMORY_FAULT, 1L)
                .containsEntry(Counter.PACKETS_SENT, 3L);
    }

    @ParameterizedTest
    @EnumSource(QpType.class)
    void aSourceThatFailsEndsItsQueuePairWithAnEvent(QpType type) {
        connect(type);
        assertThat(a.run(send(a.pd.register(FailingStore.from(0)).slice(0, 100))))
                .isEqualTo(LOCAL_PROTECTION_ERROR);
        assertThat(a.events()).containsExactly(QP_FATAL);
        assertThat(a.qp.failure()).contains("its memory failed: cannot read 100 bytes at offset 0: unmapped");
        assertThat(a.device.counters()).containsEntry(Counter.PACKETS_SENT, 0L);
        a.qp.modify(QpState.RESET);
        assertThat(a.qp.failure()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(QpType.class)
    void aReceiveThatFailsEndsItsQueuePairWithAnEvent(QpType type) {
        connect(type);
        b.qp.postReceive(
                1, b.pd.register(FailingStore.from(50), Access.LOCAL_WRITE).all());
        a.qp.post(send(a.slice(0, 100)));
        assertThat(b.next().status()).isEqualTo(LOCAL_QP_OPERATION_ERROR);
        assertThat(b.events()).containsExactly(QP_FATAL);
    }

    @Test
    void aReadIntoMemoryThatFailsIsALocalError() {
        Sge target = a.pd.register(FailingStore.from(MTU), Access.LOCAL_WRITE).slice(0, 4096);
        assertThat(a.run(SendRequest.read(target, b.region.remote(0)))).isEqualTo(LOCAL_PROTECTION_ERROR);
        assertThat(a.events()).containsExactly(QP_FATAL);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whateverOneQueuePairThrowsTheOthersToThatPeerGoOn(boolean error) {
        QueuePair healthy = a.pd.createQueuePair(QpConfig.of(QpType.RC, a.cq));
        QueuePair.connect(healthy, b.pd.createQueuePair(QpConfig.of(QpType.RC, b.cq)));
        Throwable thrown = error ? new InternalError("late") : new IllegalStateException("freed");
        Sge source = a.pd.register(Memory.of(new FailingStore(Side.SIZE, 40_000, thrown)))
                .all();
        for (int i = 0; i < 20; i++) {
            healthy.post(SendRequest.write(a.region.all(), b.region.remote(0)));
            a.qp.post(SendRequest.write(source, b.region.remote(0)));
        }
        network.advance(Duration.ofMillis(10));

        assertThat(a.cq.drain())
                .hasSize(40)
                .allMatch(done -> done.isSuccess() == (done.qpNumber() == healthy.number()));
        assertThat(a.qp.failure().orElseThrow()).contains(thrown.getMessage());
        assertThat(a.events()).containsExactly(QP_FATAL);
    }

    private SendRequest request(SendOpcode opcode, MemoryRegion target) {
        return switch (opcode) {
            case READ -> SendRequest.read(a.slice(0, 4096), target.remote(0));
            case WRITE -> SendRequest.write(a.slice(0, 4096), target.remote(0));
            case FETCH_ADD -> SendRequest.fetchAdd(a.slice(0, 8), target.remote(0), 0);
            case ATOMIC_WRITE -> SendRequest.atomicWrite(target.remote(0), 1);
            default -> SendRequest.flush(target.remote(0), 4096, true);
        };
    }
}
