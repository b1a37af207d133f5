package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.CLOSED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

    @ParameterizedTest
    @CsvSource({"1000, 65536", "1, 33554432"})
    void losesNothingThatADeviceSendsToItself(int messages, int size) throws IOException {
        devices.add(Device.openLoopback(new DeviceOptions().socketBuffer(1)));
        Side a = new Side(devices.get(0), QpType.UC, config -> config.sendDepth(messages));
        Side b = new Side(devices.get(0), QpType.UC, config -> config.receiveDepth(messages));
        QueuePair.connect(a.qp, b.qp);
        MemoryRegion source = a.pd.register(Memory.allocate(size));
        MemoryRegion target = b.pd.register(Memory.allocate(size), Access.LOCAL_WRITE);
        source.memory().putLong(size - Long.BYTES, 42);
        IntStream.range(0, messages).forEach(id -> b.qp.postReceive(id, target.all()));
        IntStream.range(0, messages).forEach(id -> a.qp.post(SendRequest.send(source.all())));
        for (int id = 0; id < messages; id++) {
            assertThat(b.next().length()).isEqualTo(size);
        }
        assertThat(target.memory().getLong(size - Long.BYTES)).isEqualTo(42);
    }

    /** Linux refuses loopback's broadcast address to a socket that has not asked for broadcasts. */
    @Test
    void saysWhyPacketsCannotLeaveAndRecordsNoneOfThem(@TempDir Path directory) throws IOException {
        Path recording = directory.resolve("unsent.pcapng");
        Side a = open(QpType.RC, new DeviceOptions().recordTo(recording));
        a.qp.connect(new Endpoint(Side.address("127.255.255.255"), 20, 0), new QpAttributes().timeout(10));
        assertThat(a.run(SendRequest.send())).isEqualTo(CompletionStatus.RETRY_EXCEEDED);
        assertThat(a.qp.failure().orElseThrow()).contains("cannot send its packets to 127.255.255.255");
        assertThat(a.device.counters()).containsEntry(Counter.PACKETS_SENT, 0L).containsEntry(Counter.SEND_ERRORS, 8L);
        a.device.close();
        try (CaptureReader frames = CaptureReader.open(recording)) {
            assertThat(frames.next()).isFalse();
        }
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
        try (RawPort port = RawPort.open(freeAddress())) {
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

    @Test
    void aDatagramHasAtMost63Segments() throws Exception {
        Side side = open(QpType.UC, new DeviceOptions());
        try (RawPort port = RawPort.open(freeAddress())) {
            side.qp.connect(new Endpoint(port.address(), 77, 5), new QpAttributes().pathMtu(256));
            side.qp.post(SendRequest.send(side.slice(0, 64 * 256)));
            DatagramIcrc icrc = new DatagramIcrc(
                    new InetSocketAddress(side.device.address(), 4791), new InetSocketAddress(port.address(), 4791));
            for (int i = 0; i < 64; i++) {
                ByteBuf packet = port.await(Side.PATIENCE).orElseThrow().bytes();
                assertThat(icrc.identification(packet, 0, packet.readableBytes(), 0))
                        .isEqualTo(i % 63);
            }
        }
    }

    @Test
    void queuePairsSpreadOverTheSourcePorts() throws Exception {
        Device device = open(QpType.RC, new DeviceOptions().sourcePorts(4)).device;
        Set<Integer> ports = new HashSet<>();
        try (RawPort port = RawPort.open(freeAddress())) {
            for (int i = 0; i < 8; i++) {
                Side side = new Side(device, QpType.UC);
                side.qp.connect(new Endpoint(port.address(), 77, 5));
                side.qp.post(SendRequest.send());
                ports.add(port.await(Side.PATIENCE).orElseThrow().sourcePort());
            }
        }
        assertThat(ports).hasSize(4).allMatch(port -> port >= 49_152);
        Side a = new Side(device, QpType.RC);
        Side b = open(QpType.RC, new DeviceOptions().sourcePorts(2));
        QueuePair.connect(a.qp, b.qp, PATIENT);
        exchange(a, b);
    }

    @Test
    void payloadThatIsSentFromWhereItLiesArrivesWithAGoodIcrc() throws IOException {
        Side a = open(QpType.RC, new DeviceOptions());
        Side b = open(QpType.RC, new DeviceOptions());
        QueuePair.connect(a.qp, b.qp, PATIENT);
        byte[] data = a.fill(0, 50_003);
        Memory direct = Memory.wrap(ByteBuffer.allocateDirect(10_001), ByteBuffer.allocateDirect(50_000))
                .slice(7, data.length);
        direct.write(0, data);
        MemoryRegion source = a.pd.register(direct);
        assertThat(a.run(SendRequest.write(
                        List.of(source.slice(0, 30_000), source.slice(30_000, 20_003)), b.region.remote(0))))
                .isEqualTo(SUCCESS);
        b.device.progress();
        assertThat(b.memory.read(0, data.length)).isEqualTo(data);
        assertThat(b.device.counters()).containsEntry(Counter.ICRC_ERRORS, 0L);
    }

    /** A datagram's packets are written in one access, whose failure must still reach the request. */
    @ParameterizedTest
    @ValueSource(ints = {100, 30_000, 65_535})
    void aStoreThatFailsInsideAMessageFailsIt(int offset) throws IOException {
        Side a = open(QpType.RC, new DeviceOptions());
        Side b = open(QpType.RC, new DeviceOptions());
        QueuePair.connect(a.qp, b.qp, PATIENT);
        assertThat(a.run(SendRequest.write(
                        a.region.all(),
                        b.pd.register(FailingStore.from(offset), Access.readWrite())
                                .remote(0))))
                .isEqualTo(CompletionStatus.REMOTE_OPERATION_ERROR);
    }

    @Test
    void mappedFilesCarryLongMessagesBothWays(@TempDir Path directory) throws IOException {
        Side a = open(QpType.RC, new DeviceOptions().loss(0.02).seed(1));
        Side b = open(QpType.RC, new DeviceOptions().loss(0.02).seed(2));
        QueuePair.connect(a.qp, b.qp, new QpAttributes().timeout(16));
        byte[] data = new byte[1_000_003];
        new SplittableRandom(1).nextBytes(data);
        try (FileChannel file = FileChannel.open(
                Files.write(directory.resolve("thirds"), data), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            Memory all = Memory.map(file, FileChannel.MapMode.READ_WRITE, 0, 3L * data.length);
            MemoryRegion local = a.pd.register(all, Access.LOCAL_WRITE);
            RemoteAddress middle = b.pd.register(all, Access.readWrite()).remote(data.length);
            a.qp.post(SendRequest.write(local.slice(0, data.length), middle).signaled(false));
            assertThat(a.run(SendRequest.read(local.slice(2L * data.length, data.length), middle)))
                    .isEqualTo(SUCCESS);
            assertThat(Arrays.equals(all.read(2L * data.length, data.length), data))
                    .isTrue();
        }
    }

    @Test
    void aMarkedDatagramShowsItsHeaderAndDrawsACnp() throws Exception {
        Side a = open(QpType.UD, new DeviceOptions());
        Side b = open(QpType.UD, new DeviceOptions());
        a.qp.activate(Side.QKEY);
        b.qp.activate(Side.QKEY);
        b.qp.postReceive(1, b.region.all());
        a.qp.postReceive(1, a.region.all());
        a.run(SendRequest.send()
                .to(
                        a.pd.createAddressHandle(new AddressVector(b.device.address(), 0x6B, 5)),
                        b.qp.number(),
                        Side.QKEY));
        b.next();
        assertThat(List.of(b.memory.getByte(21), b.memory.getByte(28))).containsExactly((byte) 0x6B, (byte) 5);
        b.run(b.datagramTo(a.device.address(), a.qp.number()));
        a.next();
        assertThat(a.device.counters()).containsEntry(Counter.CNPS_RECEIVED, 1L);
    }

    @Test
    @Tag("external")
    void marksFromNftablesDrawCnpsThatSlowTheSender() throws Exception {
        AtomicLong slowest = new AtomicLong(Long.MAX_VALUE);
        Side a = open(QpType.RC, new DeviceOptions().congestionControl(() -> new CongestionControl() {
            private final CongestionControl dcqcn =
                    CongestionControl.dcqcn(40_000_000_000L).get();

            @Override
            public double bitsPerSecond(long now) {
                double rate = dcqcn.bitsPerSecond(now);
                slowest.accumulateAndGet((long) rate, Math::min);
                return rate;
            }

            @Override
            public void onNotification(long now) {
                dcqcn.onNotification(now);
            }
        }));
        Side b = open(QpType.RC, new DeviceOptions());
        QueuePair.connect(a.qp, b.qp, PATIENT);
        writeForASecond(a, b);
        double before = writeForASecond(a, b);
        assertThat(slowest).hasValue(Long.MAX_VALUE);
        String table = "roce4j_ecn_" + ProcessHandle.current().pid();
        nft(
                "table ip %s { chain out { type filter hook output priority 0; ip saddr %s ip daddr %s udp dport 4791 ip ecn ect0 ip ecn set ce; }; }"
                        .formatted(
                                table,
                                a.device.address().getHostAddress(),
                                b.device.address().getHostAddress()));
        try {
            double marked = writeForASecond(a, b);
            System.out.printf(
                    "%.0f MB/s unmarked, %.0f MB/s marked, %d CNPs, lowest rate %d Mbit/s%n",
                    before, marked, a.device.counters().get(Counter.CNPS_RECEIVED), slowest.get() / 1_000_000);
        } finally {
            nft("delete table ip " + table);
        }
        assertThat(a.device.counters().get(Counter.CNPS_RECEIVED))
                .isPositive()
                .isLessThanOrEqualTo(b.device.counters().get(Counter.CNPS_SENT));
        assertThat(slowest).hasValueLessThan(40_000_000_000L);
    }

    private static void nft(String commands) throws Exception {
        assertThat(new ProcessBuilder("nft", commands)
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Returns MB/s. */
    private static double writeForASecond(Side a, Side b) {
        long start = System.nanoTime();
        long bytes = 0;
        Completion[] done = new Completion[1];
        do {
            for (int i = 1; i <= 16; i++) {
                a.qp.post(SendRequest.write(a.region.all(), b.region.remote(0)).signaled(i == 16));
            }
            // One thread runs both devices, so that on a busy machine a CNP does not wait for a time slice.
            while (a.cq.poll(done) == 0) {
                b.cq.poll(done);
            }
            assertThat(done[0].status()).isEqualTo(SUCCESS);
            bytes += 16L * Side.SIZE;
        } while (System.nanoTime() - start < 1_000_000_000);
        return bytes * 1e3 / (System.nanoTime() - start);
    }

    private InetAddress freeAddress() throws IOException {
        try (Device placeholder = Device.openLoopback()) {
            return placeholder.address();
        }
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
