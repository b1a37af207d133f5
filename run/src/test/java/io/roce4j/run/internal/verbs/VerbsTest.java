package io.roce4j.run.internal.verbs;

import static io.roce4j.run.internal.link.FakeProgram.assertErrno;
import static io.roce4j.run.internal.link.FakeProgram.struct;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Pointer;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.FakeProgram;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.transport.Access;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Device;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.Faults;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The verbs file and its rings, with a Java queue pair as the peer. */
@EnabledOnOs(OS.LINUX)
class VerbsTest {
    private static final int SIZE = 1 << 16;
    private static final int TO_INIT = 0x39;
    private static final int TO_RTR = 0x129181;
    private static final int TO_RTS = 0x12e01;
    private static final int PRODUCER = 128;

    private final ByteBuffer buffer = Libc.struct(SIZE);
    private final long address = Libc.addressOf(buffer);
    private FakeProgram program;
    private DeviceFile file;
    private int fd;
    private ByteBuffer doorbells;
    private ByteBuffer completions;
    private ByteBuffer sends;
    private ByteBuffer receives;
    private int polled;
    private int domain;
    private int key;
    private int qp;
    private int qpNumber;
    private CompletionQueue peerCq;
    private QueuePair peer;
    private MemoryRegion peerRegion;

    @BeforeEach
    void open(@TempDir Path root) throws IOException {
        program = new FakeProgram(root);
        file = program.open(program.kernel.openVerbs(0));
        fd = file.takeDescriptor();
        doorbells = map(0, 1 << 14);
        domain = call(3, struct(8)).getInt(0);
        key = call(
                        9,
                        struct(40)
                                .putLong(8, address)
                                .putLong(16, SIZE)
                                .putLong(24, address)
                                .putInt(32, domain)
                                .putInt(36, 7))
                .getInt(4);
        ByteBuffer cq = call(18, struct(32).putInt(16, 64).putInt(24, -1));
        completions = map(cq.getLong(8), cq.getInt(16));
        ByteBuffer create =
                struct(56).putInt(16, domain).putInt(20, cq.getInt(0)).putInt(24, cq.getInt(0));
        ByteBuffer made = call(
                24,
                create.putInt(32, 7).putInt(36, 7).putInt(40, 1).putInt(44, 1).put(53, (byte) 2));
        qp = made.getInt(0);
        qpNumber = made.getInt(4);
        receives = map(made.getLong(32), made.getInt(40));
        sends = map(made.getLong(48), made.getInt(56));

        Device other = program.network.openDevice();
        peerCq = other.createCompletionQueue(16);
        peer = other.allocateDomain().createQueuePair(QpConfig.of(QpType.RC, peerCq));
        peerRegion = peer.domain()
                .register(Memory.allocate(SIZE), Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.FLUSH_GLOBAL);
        peer.connect(new Endpoint(program.device.address(), qpNumber, 0), new QpAttributes().sendPsn(0));
    }

    @AfterEach
    void close() {
        program.close();
        Libc.close(fd);
    }

    private ByteBuffer call(int command, ByteBuffer body) {
        return program.write(file, command, 64, body);
    }

    private ByteBuffer map(long offset, int size) {
        return new Pointer(Libc.mmap(0, size, 3, 1, fd, offset))
                .getByteBuffer(0, size)
                .order(ByteOrder.nativeOrder());
    }

    private void modify(QpState state, int mask) {
        ByteBuffer body = struct(112)
                .put(0, Port.gid(peer.domain().device().address()))
                .put(30, (byte) 1)
                .put(31, (byte) 1);
        body.putInt(64, qp)
                .putInt(68, mask)
                .putInt(84, peer.number())
                .putInt(88, 7)
                .put(96, (byte) state.code())
                .put(97, (byte) 3);
        program.write(
                file,
                26,
                0,
                body.put(98, (byte) 5)
                        .put(101, (byte) 1)
                        .put(102, (byte) 1)
                        .put(104, (byte) 1)
                        .put(105, (byte) 14));
    }

    private void connect() {
        modify(QpState.INIT, TO_INIT);
        modify(QpState.RTR, TO_RTR);
        modify(QpState.RTS, TO_RTS);
    }

    private static ByteBuffer slot(ByteBuffer ring, int index) {
        return ring.slice(384 + ((index & ring.getInt(4)) << ring.getInt(0)), 1 << ring.getInt(0))
                .order(ByteOrder.nativeOrder());
    }

    private static ByteBuffer produce(ByteBuffer ring) {
        int index = ring.getInt(PRODUCER);
        ring.putInt(PRODUCER, (index + 1) & ring.getInt(4));
        return slot(ring, index);
    }

    private ByteBuffer postSend(long id, int opcode, int length) {
        ByteBuffer entry = produce(sends)
                .putLong(0, id)
                .putInt(12, opcode)
                .putInt(16, 2)
                .putLong(24, peerRegion.address())
                .putInt(32, peerRegion.rkey());
        return entry.putInt(184, length)
                .putInt(196, 1)
                .putLong(208, address)
                .putInt(216, length)
                .putInt(220, key);
    }

    private void postReceive(long id, int lkey) {
        produce(receives)
                .putLong(0, id)
                .putInt(28, 1)
                .putLong(40, address)
                .putInt(48, SIZE)
                .putInt(52, lkey);
    }

    private void ring(int command) {
        call(command, struct(24).putInt(8, qp));
    }

    /** Returns the new completions as "id:status". */
    private List<String> poll() {
        List<String> found = new ArrayList<>();
        for (; polled != completions.getInt(PRODUCER); polled++) {
            found.add(slot(completions, polled).getLong(0) + ":"
                    + slot(completions, polled).getInt(8));
        }
        return found;
    }

    private CompletionStatus peerRuns(SendRequest request) {
        peer.post(request);
        program.network.settle();
        return peerCq.poll().status();
    }

    @Test
    void carriesMoreSendsThanItsRingHolds() {
        connect();
        for (int id = 1; id <= 20; id++) {
            buffer.putInt(5000, id);
            postSend(id, 0, 5004);
            ring(28);
            assertThat(poll()).containsExactly(id + ":0");
            assertThat(peerRegion.memory().getByte(5000)).isEqualTo((byte) id);
        }
    }

    @Test
    void takesPostsWithoutADoorbellWhileItSaysSo() {
        connect();
        ring(28);
        assertThat(doorbells.get(qp % doorbells.capacity())).isEqualTo((byte) 3);
        postSend(1, 0, 1);
        while (program.kernel.isPolling()) {
            program.kernel.takePosts();
        }
        program.network.settle();
        assertThat(poll()).containsExactly("1:0");
        assertThat(doorbells.get(qp % doorbells.capacity())).isEqualTo((byte) 1);
    }

    @ParameterizedTest
    @CsvSource({"65536, 0", "65537, 10"})
    void aFlushHasTheLengthThatTheProviderGives(int length, int status) {
        connect();
        postSend(1, 14, length)
                .putInt(32, 0)
                .putInt(36, peerRegion.rkey())
                .put(40, (byte) 1)
                .putInt(196, 0);
        ring(28);
        assertThat(poll()).containsExactly("1:" + status);
    }

    @Test
    void aReceiveThatIsPostedInErrIsFlushedAtOnceHoweverLate() {
        connect();
        modify(QpState.ERR, 1);
        program.network.advance(Duration.ofHours(1));
        assertThat(doorbells.get(qp % doorbells.capacity()) & 4).isNotZero();
        postReceive(9, key);
        ring(29);
        assertThat(poll()).containsExactly("9:5");
    }

    @Test
    void aReceiveWithABadKeyGivesAProtectionError() {
        connect();
        postReceive(1, key + 1);
        assertThat(peerRuns(SendRequest.sendInline(new byte[1]))).isEqualTo(CompletionStatus.REMOTE_OPERATION_ERROR);
        assertThat(poll()).containsExactly("1:4");
    }

    @Test
    void aRefusedWriteWithImmediateGivesAnAccessError() {
        connect();
        postReceive(1, key);
        peerRuns(SendRequest.writeInline(new byte[1], new RemoteAddress(address + SIZE, key))
                .immediate(1));
        assertThat(poll()).containsExactly("1:8");
    }

    @Test
    void pagesThatTheProgramReleasedAreRefused() {
        connect();
        program.memory.onRelease(ProcessMemory.Release.UNMAPPED, address, address + 4096, program.lastRequest());
        assertThat(peerRuns(SendRequest.writeInline(new byte[] {1}, new RemoteAddress(address + 4096, key))))
                .isEqualTo(CompletionStatus.SUCCESS);
        assertThat(peerRuns(SendRequest.writeInline(new byte[] {1}, new RemoteAddress(address + 4095, key))))
                .isEqualTo(CompletionStatus.REMOTE_OPERATION_ERROR);
        assertThat(buffer.getShort(4095)).isEqualTo((short) 0x100);
    }

    /** The masks are PKEY_INDEX, PORT, ALT_PATH, CUR_STATE and RATE_LIMIT, where Linux's table has none of them. */
    @ParameterizedTest
    @CsvSource({"RTS, 0x11", "RTS, 0x21", "SQD, 0x4001", "ERR, 0x3", "RTS, 0x2000001", "RTR, 0x1"})
    void refusesWhatLinuxRefuses(QpState state, int mask) {
        assertErrno(Libc.EINVAL, () -> modify(QpState.ERR, 1));
        connect();
        assertErrno(Libc.EINVAL, () -> modify(state, mask));
        modify(QpState.RTS, 0x44003);
    }

    @Test
    void saysWhileTheSendQueueDrains() {
        connect();
        program.network.setFaults(Faults.NONE.withDelay(Duration.ofMillis(1)));
        postSend(1, 0, 1);
        ring(28);
        modify(QpState.SQD, 1);
        assertThat(call(25, struct(16).putInt(8, qp)).get(112)).isOne();
        program.network.advance(Duration.ofMillis(2));
        assertThat(call(25, struct(16).putInt(8, qp)).get(112)).isZero();
    }

    @Test
    void aHandleOfAnotherKindNamesNothing() {
        assertErrno(Libc.ENOENT, () -> program.write(file, 4, 0, struct(4).putInt(0, qp)));
        assertErrno(Libc.EBUSY, () -> program.write(file, 4, 0, struct(4).putInt(0, domain)));
    }
}
