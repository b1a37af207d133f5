package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.LOCAL_PROTECTION_ERROR;
import static io.roce4j.transport.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.BUSY;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegionTest extends TwoSides {
    @Test
    void movingARegionFromUnderItsReceivesFailsBothQueuePairs() {
        ProtectionDomain other = b.device.allocateDomain();
        for (int id = 0; id < 3; id++) {
            b.qp.postReceive(id, b.slice(0, 64));
        }
        b.region.reregister(other);
        assertRefused(BUSY, "1 memory region", other::close);
        a.qp.postReceive(20, a.slice(0, 8));
        a.qp.post(send(a.slice(0, 8)).id(10));
        a.qp.post(send(a.slice(0, 8)).id(11).signaled(false));
        network.settle();
        a.qp.post(send().id(12));
        a.qp.postReceive(21);
        b.qp.postReceive(3);
        b.qp.post(send().id(4));
        assertThat(a.drained())
                .containsExactly("10 REMOTE_OPERATION_ERROR", "11 FLUSHED", "20 FLUSHED", "12 FLUSHED", "21 FLUSHED");
        assertThat(b.events()).containsExactly(AsyncEvent.Type.QP_FATAL);

        reconnect();
        b.region.reregister(b.pd);
        other.close();
        b.qp.postReceive(5, b.slice(0, 64));
        byte[] data = a.fill(0, 8);
        assertThat(a.run(send(a.slice(0, 8)))).isEqualTo(SUCCESS);
        assertThat(b.memory.read(0, 8)).isEqualTo(data);
        assertThat(b.drained())
                .as("a queue that was not drained")
                .containsExactly(
                        "0 LOCAL_QP_OPERATION_ERROR", "1 FLUSHED", "2 FLUSHED", "3 FLUSHED", "4 FLUSHED", "5 SUCCESS");
    }

    @Test
    void losingTheWriteRightLeavesRead() {
        int key = b.region.rkey();
        a.fill(100, 8);
        b.region.reregister(Set.of(Access.REMOTE_READ));
        assertThat(b.region.rkey()).isEqualTo(key);
        assertThat(a.run(SendRequest.read(a.slice(0, 8), b.region.remote(0)))).isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.write(a.slice(100, 8), b.region.remote(0))))
                .isEqualTo(REMOTE_ACCESS_ERROR);
        assertThat(b.memory.getLong(0)).isZero();
        reconnect();
        b.region.reregister(Access.readWrite());
        assertThat(a.run(SendRequest.write(a.slice(100, 8), b.region.remote(0))))
                .isEqualTo(SUCCESS);
    }

    @Test
    void reregisteringTheRangeMovesTheKey() {
        RemoteAddress old = b.region.remote(0);
        byte[] target = new byte[8];
        byte[] data = a.fill(0, 8);
        b.region.reregister(Memory.wrap(target), -8);
        assertThat(a.run(SendRequest.write(a.slice(0, 8), new RemoteAddress(0xFFFF_FFFF_FFFF_FFF8L, old.rkey()))))
                .isEqualTo(SUCCESS);
        assertThat(target).isEqualTo(data);
        assertThat(a.run(SendRequest.write(a.slice(0, 8), old))).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aRefusedRegistrationChangesNothing() {
        String before = b.region.toString();
        ProtectionDomain other = b.device.allocateDomain();
        assertRefused(
                INVALID_ARGUMENT,
                "need LOCAL_WRITE",
                () -> b.region.reregister(other, b.memory, 0, Set.of(Access.REMOTE_WRITE)));
        assertRefused(INVALID_ARGUMENT, "need LOCAL_WRITE", () -> other.register(b.memory, Access.REMOTE_ATOMIC));
        assertRefused(
                INVALID_ARGUMENT,
                "read-only",
                () -> other.register(Memory.wrap(ByteBuffer.allocate(8).asReadOnlyBuffer()), Access.LOCAL_WRITE));
        assertRefused(INVALID_ARGUMENT, "mapped", () -> other.register(b.memory, Access.FLUSH_PERSISTENT));
        assertRefused(INVALID_ARGUMENT, "address space", () -> other.register(b.memory, -8, Set.of()));
        assertRefused(INVALID_ARGUMENT, "do not lie in", () -> b.region.slice(1, Side.SIZE));
        assertThat(b.region).hasToString(before);
        other.close();
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, Side.SIZE - 7, Side.SIZE, Long.MAX_VALUE, Long.MIN_VALUE})
    void refusesEveryRangeThatLeavesTheRegion(long offset) {
        assertThat(a.run(SendRequest.write(a.slice(0, 8), b.region.remote(offset))))
                .isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void zeroBasedAndRelaxedRegionsCarryTraffic() {
        MemoryRegion region = b.pd.register(
                b.memory, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.ZERO_BASED, Access.RELAXED_ORDERING);
        byte[] data = a.fill(0, 8);
        assertThat(a.run(SendRequest.write(a.slice(0, 8), new RemoteAddress(16, region.rkey()))))
                .isEqualTo(SUCCESS);
        assertThat(b.memory.read(16, 8)).isEqualTo(data);
    }

    @Test
    void aClosedRegionIsNotTouchedByTheRestOfAWrite() {
        a.fill(0, 4 * MTU);
        a.qp.post(SendRequest.write(a.slice(0, 4 * MTU), b.region.remote(0)));
        network.step();
        b.region.close();
        assertThat(a.next().status()).isEqualTo(REMOTE_ACCESS_ERROR);
        assertThat(b.memory.read(0, 4 * MTU)).isEqualTo(Arrays.copyOf(a.memory.read(0, MTU), 4 * MTU));
    }

    @Test
    void aClosedRegionIsNotTouchedByALateReadResponse() {
        b.fill(0, 8);
        a.qp.post(SendRequest.read(a.slice(0, 8), b.region.remote(0)));
        a.region.close();
        assertThat(a.next().status()).isEqualTo(LOCAL_PROTECTION_ERROR);
        assertThat(a.memory.getLong(0)).isZero();
    }

    @Test
    void memoryJoinsHeapAndDirectBuffers() {
        ByteBuffer first = ByteBuffer.allocate(8).position(3);
        Memory memory = Memory.wrap(first, ByteBuffer.allocate(0), ByteBuffer.allocateDirect(11));
        MemoryRegion region = b.pd.register(memory, Access.readWrite());
        memory.putLong(0, 0x1_FFFF_FFFF_FFL);
        assertThat(a.run(SendRequest.fetchAdd(a.slice(0, 8), region.remote(0), 1)))
                .isEqualTo(SUCCESS);
        assertThat(memory.length()).isEqualTo(16);
        assertThat(memory.slice(0, 8).getLong(0)).isEqualTo(0x2_0000_0000_00L);
        assertThatThrownBy(() -> memory.getLong(9)).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void aMappedFileMayBeLargerThanOneBuffer(@TempDir Path directory) throws IOException {
        long seam = 3L << 30;
        try (FileChannel file = FileChannel.open(
                directory.resolve("sparse"),
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.SPARSE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            MemoryRegion region =
                    b.pd.register(Memory.map(file, FileChannel.MapMode.READ_WRITE, 0, seam + 100), Access.readWrite());
            byte[] data = a.fill(0, 100);
            assertThat(a.run(SendRequest.write(a.slice(0, 100), region.remote(seam - 50))))
                    .isEqualTo(SUCCESS);
            ByteBuffer stored = ByteBuffer.allocate(100);
            file.read(stored, seam - 50);
            assertThat(stored.array()).isEqualTo(data);
        }
    }
}
