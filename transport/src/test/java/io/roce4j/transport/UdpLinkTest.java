package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.CLOSED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real sockets, on loopback addresses only. */
@Timeout(120)
class UdpLinkTest {
    /** A timeout of 1 s, so that a loaded machine does not use up the retries. */
    private static final QpAttributes PATIENT = new QpAttributes().timeout(18);

    private final List<Device> devices = new ArrayList<>();

    @AfterEach
    void closeDevices() {
        devices.forEach(Device::close);
    }

    @ParameterizedTest
    @ValueSource(ints = {256, 1024, 4096})
    void carriesEveryKindOfPacket(int mtu) throws IOException {
        Side a = open(QpType.RC, new DeviceOptions());
        Side b = open(QpType.RC, new DeviceOptions());
        QueuePair.connect(a.qp, b.qp, PATIENT.copy().pathMtu(mtu));
        exchange(a, b);
        assertThat(b.device.counters())
                .containsEntry(Counter.ICRC_ERRORS, 0L)
                .containsEntry(Counter.PACKETS_DROPPED, 0L);
    }

    @Test
    @Tag("external")
    void carriesIpv6() throws IOException {
        devices.add(Device.open(Side.address("::1")));
        Side a = new Side(devices.get(0), QpType.RC);
        Side b = new Side(devices.get(0), QpType.RC);
        QueuePair.connect(a.qp, b.qp, PATIENT);
        exchange(a, b);
    }

    @Test
    @Tag("external")
    void theWireCarriesTheTrafficClassHopLimitAndKnownIdentification() throws Exception {
        Side a = open(QpType.UD, new DeviceOptions());
        InetAddress peer = open(QpType.UD, new DeviceOptions()).device.address();
        a.qp.activate(Side.QKEY);
        String filter =
                "udp port 4791 and src " + a.device.address().getHostAddress() + " and dst " + peer.getHostAddress();
        Process tcpdump = new ProcessBuilder("tcpdump", "-i", "lo", "-nv", "-c", "1", filter).start();
        try {
            assertThat(tcpdump.errorReader().readLine()).contains("listening");
            a.run(SendRequest.send().to(a.pd.createAddressHandle(new AddressVector(peer, 0x6A, 5)), 20, Side.QKEY));
            assertThat(tcpdump.inputReader().readLine()).contains("tos 0x6a", "ttl 5,", "id 0,", "flags [DF]");
        } finally {
            tcpdump.destroy();
        }
    }

    @Test
    void survivesLossAndTheSmallestUnprivilegedBuffer() throws IOException {
        DeviceOptions harsh =
                new DeviceOptions().socketBuffer(104 << 10).loss(0.01).seed(1);
        Side a = open(QpType.RC, harsh);
        Side b = open(QpType.RC, harsh);
        QueuePair.connect(a.qp, b.qp, new QpAttributes().timeout(16));
        byte[] data = new byte[8 << 20];
        new SplittableRandom(1).nextBytes(data);
        byte[] copy = new byte[data.length];
        MemoryRegion remote = b.pd.register(Memory.allocate(data.length), Access.readWrite());
        assertThat(a.run(SendRequest.write(a.pd.register(Memory.wrap(data)).all(), remote.remote(0))))
                .isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.read(
                        a.pd.register(Memory.wrap(copy), Access.LOCAL_WRITE).all(), remote.remote(0))))
                .isEqualTo(SUCCESS);
        assertThat(Arrays.equals(copy, data)).isTrue();
        assertThat(a.device.counters().get(Counter.RETRANSMITTED_PACKETS)).isPositive();
    }

    @Test
    void checksTheIcrcWhateverTheIdentification() throws Exception {
        Side side = open(QpType.RC, new DeviceOptions());
        Device placeholder = open(QpType.RC, new DeviceOptions()).device;
        placeholder.close();
        try (RawPort port = RawPort.open(placeholder.address())) {
            side.qp.connect(new Endpoint(port.address(), 77, 5));
            PacketBuilder write = PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                    .destinationQp(side.qp.number())
                    .psn(5)
                    .ackRequest(true);
            ByteBuf frame = Unpooled.wrappedBuffer(FrameBuilder.between(port.address(), side.device.address())
                    .sourcePort(4791)
                    .identification(0xBEEF)
                    .build(write));
            ByteBuf good = frame.slice(42, frame.readableBytes() - 42);
            port.send(side.device.address(), good.copy().setByte(12, 1));
            port.send(side.device.address(), good);
            ByteBuf reply = port.await(Side.PATIENCE).orElseThrow().bytes();
            PacketBuilder ack = PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                    .destinationQp(77)
                    .migrationRequest(true)
                    .psn(5)
                    .aeth(Syndrome.ack(0), 1);
            assertThat(ByteBufUtil.getBytes(reply))
                    .isEqualTo(ScriptedPeer.seal(ack, side.device.address(), port.address()));
            assertThat(side.device.counters()).containsEntry(Counter.ICRC_ERRORS, 1L);
        }
    }

    @Test
    void carriesMulticast() throws IOException {
        InetAddress group = Side.address("239.47.91.1");
        List<Side> sides = List.of(
                open(QpType.UD, new DeviceOptions()),
                open(QpType.UD, new DeviceOptions()),
                open(QpType.UD, new DeviceOptions()));
        for (Side side : sides) {
            side.qp.activate(Side.QKEY);
            side.qp.postReceive(1, side.slice(0, 100));
        }
        sides.subList(1, 3).forEach(member -> member.qp.attachMulticast(group));
        Side sender = sides.get(0);
        byte[] data = sender.fill(0, 9);
        sender.run(sender.datagramTo(group, QueuePair.MULTICAST_QP, sender.slice(0, 9)));
        for (Side member : sides.subList(1, 3)) {
            assertThat(member.next().source()).isEqualTo(sender.device.address());
            assertThat(member.memory.read(QueuePair.GRH_LENGTH, 9)).isEqualTo(data);
            member.qp.detachMulticast(group);
        }
    }

    @Test
    void manyThreadsShareADevice() throws Exception {
        Device one = open(QpType.RC, new DeviceOptions()).device;
        Side target = open(QpType.RC, new DeviceOptions());
        Callable<Long> adder = () -> {
            Side side = new Side(one, QpType.RC);
            QueuePair.connect(side.qp, target.pd.createQueuePair(QpConfig.of(QpType.RC, target.cq)), PATIENT);
            return IntStream.range(0, 200)
                    .filter(i ->
                            side.run(SendRequest.fetchAdd(side.slice(0, 8), target.region.remote(0), 1)) == SUCCESS)
                    .count();
        };
        ExecutorService threads = Executors.newFixedThreadPool(4);
        for (Future<Long> successes : threads.invokeAll(Collections.nCopies(4, adder))) {
            assertThat(successes.get()).isEqualTo(200);
        }
        threads.shutdown();
        target.device.progress();
        assertThat(target.memory.getLong(0)).isEqualTo(800);
    }

    @Test
    void aWaitEndsOnTimeoutInterruptOrClose() throws Exception {
        Side side = open(QpType.RC, new DeviceOptions());
        assertThat(side.cq.await(Duration.ofMillis(2))).isEmpty();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> side.cq.await(Side.PATIENCE)).isInstanceOf(InterruptedException.class);
        CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(side.device::close);
        TwoSides.assertRefused(
                CLOSED, "device is closed", () -> side.channel.await(Duration.ofSeconds(Long.MAX_VALUE)));
    }

    @Test
    void openingSaysWhatIsWrong(@TempDir Path directory) throws IOException {
        Device first = open(QpType.RC, new DeviceOptions()).device;
        assertThatThrownBy(() -> Device.open(first.address()))
                .isInstanceOf(BindException.class)
                .hasMessageContainingAll("4791 is taken", "rdma_rxe");
        assertThatThrownBy(() -> Device.open(Side.address("203.0.113.77")))
                .hasMessageContaining("203.0.113.77 is not an address of this host");
        first.close();
        assertThatThrownBy(() ->
                        Device.open(first.address(), new DeviceOptions().recordTo(directory.resolve("no/such.pcapng"))))
                .hasMessageContaining("cannot create the recording");
        Device.open(first.address()).close();
    }

    private static void exchange(Side a, Side b) {
        byte[] data = a.fill(0, 30_001);
        b.qp.postReceive(1, b.slice(32_000, 30_001));
        assertThat(a.run(SendRequest.write(a.slice(0, 30_001), b.region.remote(0))))
                .isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.read(a.slice(32_000, 30_001), b.region.remote(0))))
                .isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.send(a.slice(32_000, 30_001)))).isEqualTo(SUCCESS);
        assertThat(a.run(SendRequest.fetchAdd(a.slice(0, 8), b.region.remote(0), 1)))
                .isEqualTo(SUCCESS);
        assertThat(b.next().length()).isEqualTo(30_001);
        assertThat(b.memory.read(32_000, 30_001)).isEqualTo(data);
    }

    private Side open(QpType type, DeviceOptions options) throws IOException {
        Device device = Device.openLoopback(options);
        devices.add(device);
        return new Side(device, type);
    }
}
