package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.LOCAL_PROTECTION_ERROR;
import static io.roce4j.transport.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.roce4j.transport.CompletionStatus.REMOTE_INVALID_REQUEST;
import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OperationsTest extends TwoSides {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 3, MTU - 1, MTU, MTU + 1, 3 * MTU, 20_001})
    void sendsAndWritesArriveWhole(int length) {
        for (QpType type : List.of(QpType.RC, QpType.UC)) {
            connect(type);
            byte[] data = a.fill(0, length);
            Sge[] gathered = {a.slice(0, length / 3), a.slice(9, 0), a.slice(length / 3, length - length / 3)};
            b.qp.postReceive(1, b.slice(0, length / 2), b.slice(length / 2, length));
            b.qp.postReceive(2);
            assertThat(a.run(send(gathered).immediate(0xCAFE0001))).isEqualTo(SUCCESS);
            assertThat(a.run(SendRequest.write(List.of(gathered), b.region.remote(40_000))
                            .immediate(2)))
                    .isEqualTo(SUCCESS);
            assertThat(List.of(b.next(), b.next()))
                    .extracting(Completion::opcode, Completion::length, Completion::immediate)
                    .containsExactly(
                            tuple(CompletionOpcode.RECEIVE, (long) length, OptionalInt.of(0xCAFE0001)),
                            tuple(CompletionOpcode.RECEIVE_WRITE_IMMEDIATE, (long) length, OptionalInt.of(2)));
            assertThat(b.memory.read(0, length + 1))
                    .isEqualTo(b.memory.read(40_000, length + 1))
                    .isEqualTo(Arrays.copyOf(data, length + 1));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, MTU, MTU + 1, 20_001})
    void readsScatter(int length) {
        byte[] data = b.fill(5, length);
        a.qp.post(SendRequest.read(
                List.of(a.slice(0, length / 2), a.slice(length / 2, length - length / 2)), b.region.remote(5)));
        assertThat(a.next())
                .extracting(Completion::opcode, Completion::length)
                .containsExactly(CompletionOpcode.READ, (long) length);
        assertThat(a.memory.read(0, length + 1)).isEqualTo(Arrays.copyOf(data, length + 1));
    }

    @Test
    void emptyReadsAndWritesNeedNoKey() {
        assertThat(a.run(SendRequest.read(List.of(), new RemoteAddress(1, 1)))).isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.write(List.of(), new RemoteAddress(1, 1)))).isEqualTo(SUCCESS);
    }

    @Test
    void movesTwoGibibytesInOneMessage() {
        connect(QpType.RC, new QpAttributes().pathMtu(4096));
        // Every mebibyte but the last is the same buffer, so that the test needs little memory.
        ByteBuffer[] sources = aliased();
        ByteBuffer[] targets = aliased();
        sources[2047].put((1 << 20) - 1, (byte) 42);
        MemoryRegion source = a.pd.register(Memory.wrap(sources), Access.LOCAL_WRITE);
        MemoryRegion target = b.pd.register(Memory.wrap(targets), Access.readWrite());
        a.qp.post(SendRequest.write(source.all(), target.remote(0)));
        assertThat(a.next().length()).isEqualTo(1L << 31);
        assertThat(target.memory().getByte((1L << 31) - 1)).isEqualTo((byte) 42);
        target.memory().putByte((1L << 31) - 2, (byte) 43);
        assertThat(a.run(SendRequest.read(source.all(), target.remote(0)))).isEqualTo(SUCCESS);
        assertThat(source.memory().getByte((1L << 31) - 2)).isEqualTo((byte) 43);
    }

    @Test
    void atomicsReturnTheOldValue() {
        b.memory.putLong(8, 40);
        a.qp.post(SendRequest.fetchAdd(a.slice(0, 8), b.region.remote(8), 2));
        a.qp.post(SendRequest.compareSwap(a.slice(8, 8), b.region.remote(8), 41, -1));
        a.qp.post(SendRequest.compareSwap(a.slice(16, 8), b.region.remote(8), 42, 7));
        a.qp.post(SendRequest.atomicWrite(b.region.remote(16), 0x0102030405060708L));
        network.settle();
        assertThat(a.cq.drain())
                .allMatch(Completion::isSuccess)
                .extracting(Completion::opcode)
                .containsExactly(
                        CompletionOpcode.FETCH_ADD,
                        CompletionOpcode.COMPARE_SWAP,
                        CompletionOpcode.COMPARE_SWAP,
                        CompletionOpcode.ATOMIC_WRITE);
        assertThat(LongStream.of(0, 8, 16).map(a.memory::getLong)).containsExactly(40L, 42L, 42L);
        assertThat(LongStream.of(8, 16).map(b.memory::getLong)).containsExactly(7L, 0x0102030405060708L);
    }

    @Test
    void atomicsFailOnEachMissingRight() {
        assertRefused(INVALID_ARGUMENT, "multiple of 8", () -> a.qp.post(add(a.slice(0, 8), b.region.remote(4))));
        assertRefused(INVALID_ARGUMENT, "8 bytes", () -> a.qp.post(add(a.slice(0, 4), b.region.remote(0))));
        assertThat(a.run(add(a.pd.register(a.memory).slice(0, 8), b.region.remote(0))))
                .isEqualTo(LOCAL_PROTECTION_ERROR);
        reconnect();
        assertThat(a.run(add(a.slice(0, 8), new RemoteAddress(b.region.address(), b.region.rkey() ^ 1))))
                .isEqualTo(REMOTE_ACCESS_ERROR);
        reconnect();
        assertThat(a.run(add(
                        a.slice(0, 8),
                        b.pd.register(b.memory, Access.LOCAL_WRITE, Access.REMOTE_WRITE)
                                .remote(0))))
                .isEqualTo(REMOTE_ACCESS_ERROR);
        reconnect();
        b.qp.modify(QpState.RTS, new QpAttributes().access(Set.of(Access.REMOTE_WRITE)));
        assertThat(a.run(add(a.slice(0, 8), b.region.remote(0)))).isEqualTo(REMOTE_INVALID_REQUEST);
        assertThat(b.memory.getLong(0)).isZero();
        assertThat(b.events())
                .containsExactly(
                        AsyncEvent.Type.QP_ACCESS_ERROR,
                        AsyncEvent.Type.QP_ACCESS_ERROR,
                        AsyncEvent.Type.QP_REQUEST_ERROR);
    }

    @Test
    void flushNeedsItsRight(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("region");
        byte[] data = a.fill(0, 100);
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemoryRegion mapped = b.pd.register(
                    Memory.map(channel, FileChannel.MapMode.READ_WRITE, 0, 100),
                    Access.LOCAL_WRITE,
                    Access.REMOTE_WRITE,
                    Access.FLUSH_PERSISTENT);
            assertThat(a.run(SendRequest.write(a.slice(0, 100), mapped.remote(0))))
                    .isEqualTo(SUCCESS);
            assertThat(a.run(SendRequest.flush(mapped.remote(10), 90, true))).isEqualTo(SUCCESS);
            assertThat(a.run(SendRequest.flushRegion(mapped.remote(0), true))).isEqualTo(SUCCESS);
            assertThat(file).hasBinaryContent(data);
            assertThat(a.run(SendRequest.flush(mapped.remote(10), 91, true))).isEqualTo(REMOTE_ACCESS_ERROR);
        }
        reconnect();
        assertThat(a.run(SendRequest.flush(b.region.remote(0), 8, false))).isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.flush(b.region.remote(0), 8, true))).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aSendTooLongForItsBufferIsAnInvalidRequest() {
        b.qp.postReceive(1, b.slice(0, 1500));
        b.qp.postReceive(2, b.slice(0, 4000));
        assertThat(a.run(send(a.slice(0, 3000)))).isEqualTo(REMOTE_INVALID_REQUEST);
        assertThat(b.drained()).containsExactly("1 LOCAL_LENGTH_ERROR", "2 FLUSHED");
        assertThat(List.of(a.qp.state(), b.qp.state())).containsOnly(QpState.ERR);
    }

    @Test
    void aFenceHoldsAWriteUntilTheReadHasItsData() {
        network.setFaults(Faults.NONE.withDelay(Duration.ofMillis(1)));
        byte[] data = b.fill(0, 100);
        a.qp.post(SendRequest.read(a.slice(0, 100), b.region.remote(0)));
        a.qp.post(SendRequest.write(a.slice(0, 100), b.region.remote(1000)).fenced(true));
        a.qp.post(SendRequest.write(a.slice(0, 100), b.region.remote(2000)));
        network.advance(Duration.ofMillis(10));
        assertThat(b.memory.read(1000, 100)).isEqualTo(b.memory.read(2000, 100)).isEqualTo(data);
    }

    /** Not every message asks for an ACK, so one that should have would here wait for ever. */
    @Test
    void withoutLossNoMixOfRequestsNeedsATimeout() {
        network.setFaults(Faults.NONE.withDelay(Duration.ofNanos(50_000)));
        for (int seed = 0; seed < 200; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            connect(QpType.RC, new QpAttributes().timeout(0).readDepth(random.nextInt(1, 5)));
            for (int round = 0; round < 3; round++) {
                int count = random.nextInt(1, 200);
                try (SendBatch batch = a.qp.startBatch()) {
                    for (int i = 0; i < count; i++) {
                        batch.add(anyRequest(random).fenced(random.nextInt(20) == 0));
                    }
                    batch.complete();
                }
                network.advance(Duration.ofSeconds(1));
                assertThat(a.cq.drain()).as("seed %d", seed).hasSize(count).allMatch(Completion::isSuccess);
            }
        }
    }

    private SendRequest anyRequest(SplittableRandom random) {
        Sge local = a.slice(0, random.nextInt(1 << random.nextInt(15)));
        return switch (random.nextInt(10)) {
            case 0 -> SendRequest.read(local, b.region.remote(0));
            case 1 -> add(a.slice(0, 8), b.region.remote(0));
            case 2 -> SendRequest.bind(a.pd.allocateWindow(WindowType.TYPE_2B), 0, WindowBinding.of(a.region, 0, 8));
            case 3, 4 -> {
                b.qp.postReceive(0, b.region.all());
                yield send(local);
            }
            default -> SendRequest.write(local, b.region.remote(0));
        };
    }

    private static SendRequest add(Sge result, RemoteAddress target) {
        return SendRequest.fetchAdd(result, target, 1);
    }

    private static ByteBuffer[] aliased() {
        ByteBuffer[] buffers = new ByteBuffer[2048];
        Arrays.fill(buffers, ByteBuffer.allocate(1 << 20));
        buffers[2047] = ByteBuffer.allocate(1 << 20);
        return buffers;
    }
}
