package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.CongestionControl;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.Faults;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryStore;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.SwitchPort;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sixteen devices send to one at full speed, through one queue. */
class IncastTest {
    private static final int SENDERS = 16;
    private static final int MESSAGE = 64 << 10;

    private record Outcome(double linkUsed, double fairness, long drops, long cnps) {}

    @ParameterizedTest
    @CsvSource({"10,1", "40,2"})
    void dcqcnFillsTheLinkFairlyAndAvoidsDrops(long gigabits, long seed) {
        long speed = gigabits * 1_000_000_000;
        Duration time = Duration.ofMillis(4000 / gigabits);
        Outcome on = run(
                SendOpcode.WRITE,
                speed,
                seed,
                time,
                new DeviceOptions().congestionControl(CongestionControl.dcqcn(speed)),
                null);
        Outcome off = run(
                SendOpcode.WRITE,
                speed,
                seed,
                time,
                new DeviceOptions().congestionControl(CongestionControl.none()),
                null);
        System.out.println(gigabits + " Gbit/s with DCQCN: " + on + "; without: " + off);

        assertThat(on.linkUsed).isGreaterThan(0.9);
        assertThat(on.fairness).isGreaterThan(0.9);
        assertThat(on.drops).isLessThan(off.drops / 10);
        assertThat(off.cnps).isZero();
    }

    @Test
    void theResponsesToLongReadsArePacedToo() {
        Outcome outcome = run(SendOpcode.READ, 40_000_000_000L, 3, Duration.ofMillis(50), new DeviceOptions(), null);
        assertThat(outcome.linkUsed).isGreaterThan(0.9);
        assertThat(outcome.fairness).isGreaterThan(0.9);
    }

    @Test
    void theAnalyzerCallsItIncast(@TempDir Path directory) throws IOException {
        Path capture = directory.resolve("receiver.pcapng");
        run(SendOpcode.WRITE, 40_000_000_000L, 4, Duration.ofMillis(5), new DeviceOptions(), capture);

        List<Finding> findings = Analyzer.analyze(capture).findings();
        assertThat(findings).noneMatch(finding -> finding.severity() == Severity.VIOLATION);
        assertThat(findings)
                .filteredOn(finding -> finding.rule() == Rule.INCAST)
                .singleElement()
                .satisfies(incast -> assertThat(incast.details())
                        .containsEntry("receiver", "192.0.2.100")
                        .hasEntrySatisfying(
                                "senders", count -> assertThat(count).hasToString("16")));
    }

    /** With READ the receiver asks each sender for 16 MiB at a time. */
    private static Outcome run(
            SendOpcode opcode, long speed, long seed, Duration time, DeviceOptions options, Path capture) {
        try (SimulatedNetwork network = SimulatedNetwork.create(seed)) {
            network.setFaults(Faults.NONE.withDelay(Duration.ofNanos(2000)));
            network.setSwitch(SwitchPort.of(speed, 1 << 20));
            boolean read = opcode == SendOpcode.READ;
            int length = read ? 16 << 20 : MESSAGE;
            Memory source = Memory.allocate(length);
            DeviceOptions receiving = new DeviceOptions().congestionControl(options.congestionControl());
            Device receiver =
                    network.openDevice(address(100), capture == null ? receiving : receiving.recordTo(capture));
            List<Sink> sinks = new ArrayList<>();
            for (int i = 1; i <= SENDERS; i++) {
                Station sender = Station.on(network.openDevice(address(i), options), QpType.RC);
                Station target = Station.on(receiver, QpType.RC);
                QueuePair.connect(sender.qp(), target.qp());
                MemoryRegion from = sender.domain().register(source, Access.REMOTE_READ);
                Sink sink = new Sink(length);
                MemoryRegion to = target.domain().register(Memory.of(sink), Access.readWrite());
                sinks.add(sink);
                sink.requester = read ? target : sender;
                sink.request =
                        read ? SendRequest.read(to.all(), from.remote(0)) : SendRequest.write(from.all(), to.remote(0));
                IntStream.range(0, read ? 2 : 32)
                        .forEach(depth -> sink.requester.qp().post(sink.request));
            }
            while (network.nanoTime() < time.toNanos()) {
                network.advance(Duration.ofNanos(100_000));
                sinks.forEach(Sink::refill);
            }
            DoubleSummaryStatistics bytes =
                    sinks.stream().mapToDouble(sink -> sink.bytes).summaryStatistics();
            double squares =
                    sinks.stream().mapToDouble(sink -> Math.pow(sink.bytes, 2)).sum();
            return new Outcome(
                    bytes.getSum() * 8e9 / speed / time.toNanos(),
                    Math.pow(bytes.getSum(), 2) / SENDERS / squares,
                    network.switchCounts(receiver.address()).dropped(),
                    receiver.counters().get(Counter.CNPS_SENT));
        }
    }

    private static InetAddress address(int host) {
        return NetUtil.createInetAddressFromIpAddressString("192.0.2." + host);
    }

    /** Counts the payload that one sender got placed. */
    private static final class Sink implements MemoryStore {
        private final int length;
        private Station requester;
        private SendRequest request;
        private long bytes;

        Sink(int length) {
            this.length = length;
        }

        void refill() {
            for (Completion completion : requester.sendCq().drain()) {
                assertThat(completion.status()).isEqualTo(CompletionStatus.SUCCESS);
                requester.qp().post(request);
            }
        }

        @Override
        public long length() {
            return length;
        }

        @Override
        public void read(long offset, ByteBuffer target, int index, int count) throws IOException {
            throw new IOException("a sink is not read");
        }

        @Override
        public void write(long offset, ByteBuffer source, int index, int count) {
            bytes += count;
        }
    }
}
