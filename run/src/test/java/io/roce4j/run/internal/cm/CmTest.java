package io.roce4j.run.internal.cm;

import static io.roce4j.run.internal.link.FakeProgram.assertErrno;
import static io.roce4j.run.internal.link.FakeProgram.struct;
import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.FakeProgram;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionException;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.Listener;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The RDMA-CM file, with the Java API's connection manager as the peer. */
@EnabledOnOs(OS.LINUX)
class CmTest {
    private static final int PORT = 7471;
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int AFONLY = 2;
    private static final int ACK_TIMEOUT = 3;

    private FakeProgram program;
    private DeviceFile file;
    private Device other;
    private ConnectionManager manager;

    @BeforeEach
    void open(@TempDir Path root) throws IOException {
        program = new FakeProgram(root);
        file = program.open(program.kernel.openCm());
        other = program.network.openDevice();
        manager = ConnectionManager.open(other);
    }

    @AfterEach
    void close() {
        program.close();
    }

    private ByteBuffer call(int command, ByteBuffer body) {
        return program.write(file, command, 512, body);
    }

    private int createId() {
        return call(0, struct(24).putLong(0, 1).putShort(16, (short) 0x106)).getInt(0);
    }

    private void setOption(int id, int name, int value, int length) {
        ByteBuffer bytes = Libc.struct(4).putInt(0, value);
        call(
                14,
                struct(24)
                        .putLong(0, Libc.addressOf(bytes))
                        .putInt(8, id)
                        .putInt(16, name)
                        .putInt(20, length));
        assertThat(bytes.getInt(0)).isEqualTo(value);
    }

    private static byte[] socketAddress(int family, byte[] ipv4) {
        return ByteBuffer.allocate(28)
                .put(0, (byte) family)
                .putShort(2, (short) PORT)
                .put(4, ipv4)
                .array();
    }

    private int listen(int family, boolean familyOnly) {
        int id = createId();
        if (familyOnly) {
            setOption(id, AFONLY, 1, 4);
        }
        call(2, struct(40).put(8, socketAddress(family, new byte[4])).putInt(36, id));
        call(7, struct(8).putInt(0, id));
        return id;
    }

    private ByteBuffer expect(CmEvent.Type type) {
        ByteBuffer event = call(12, struct(8));
        assertThat(CmEvent.Type.values()[event.getInt(12)]).isEqualTo(type);
        return event;
    }

    private void expectNothing() {
        assertErrno(Libc.EAGAIN, () -> call(12, struct(8)));
    }

    private void connect(int id) {
        call(
                3,
                struct(64)
                        .put(28, socketAddress(AF_INET, other.address().getAddress()))
                        .putInt(56, id));
        expect(CmEvent.Type.ADDR_RESOLVED);
        call(4, struct(8).putInt(0, id));
        expect(CmEvent.Type.ROUTE_RESOLVED);
        call(6, struct(280).putInt(0, 20).put(271, (byte) 1).putInt(272, id));
    }

    private QueuePair peerQp() {
        return manager.createQueuePair(other.allocateDomain(), QpConfig.of(QpType.RC, other.createCompletionQueue(4)));
    }

    private Connection peerConnects() {
        Connection connection = manager.startConnect(
                peerQp(), new InetSocketAddress(program.device.address(), PORT), new ConnectOptions());
        program.network.advance(Duration.ofMillis(300));
        return connection;
    }

    @Test
    void twoFamiliesShareAPortOnlyWithAfonly() {
        int dual = listen(AF_INET6, false);
        assertErrno(Libc.EADDRNOTAVAIL, () -> listen(AF_INET, false));
        call(1, struct(16).putInt(8, dual));
        listen(AF_INET6, true);
        assertThat(peerConnects().failure().orElseThrow().reason())
                .isEqualTo(ConnectionException.Reason.NOBODY_LISTENING);
        listen(AF_INET, false);
        peerConnects();
        expect(CmEvent.Type.CONNECT_REQUEST);
    }

    @Test
    void theDrepWaitsForTheProgram() {
        listen(AF_INET, false);
        Connection connection = peerConnects();
        int id = expect(CmEvent.Type.CONNECT_REQUEST).getInt(8);
        call(8, struct(288).putLong(0, 2).putInt(8, 20).put(279, (byte) 1).putInt(280, id));
        expect(CmEvent.Type.ESTABLISHED);
        connection.disconnect();
        program.network.advance(Duration.ofSeconds(3));
        expect(CmEvent.Type.DISCONNECTED);
        expectNothing();
        assertThat(connection.state()).isEqualTo(Connection.State.DISCONNECTING);
        call(10, struct(4).putInt(0, id));
        assertThat(connection.state()).isEqualTo(Connection.State.CLOSED);
        program.network.advance(Duration.ofSeconds(3));
        expect(CmEvent.Type.TIMEWAIT_EXIT);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 14, 31})
    void theAckTimeoutIsAppliedExactly(int timeout) {
        Listener listener = manager.listen(PORT);
        int id = createId();
        setOption(id, ACK_TIMEOUT, timeout, 1);
        connect(id);
        listener.poll().orElseThrow().startAccept(peerQp(), new ConnectOptions());
        program.network.settle();
        expect(CmEvent.Type.CONNECT_RESPONSE);
        assertThat(call(11, struct(16).putInt(8, id).putInt(12, QpState.RTS.code()))
                        .get(134))
                .isEqualTo((byte) timeout);
    }

    @Test
    void aRequestIsSentSixteenTimesFourSecondsApart() {
        manager.close();
        connect(createId());
        program.network.advance(Duration.ofSeconds(68));
        expectNothing();
        assertThat(program.device.counters()).containsEntry(Counter.PACKETS_SENT, 16L);
        program.network.advance(Duration.ofSeconds(1));
        assertThat(expect(CmEvent.Type.UNREACHABLE).getInt(16)).isEqualTo(-Libc.ETIMEDOUT);
    }
}
