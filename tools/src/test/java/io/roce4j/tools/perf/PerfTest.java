package io.roce4j.tools.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.tools.perf.PerfResult.DataCheck;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.RemoteAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(120)
class PerfTest {
    private static final RemoteAddress WIRED = new RemoteAddress(0x8000_0000L, 0x1234);

    private final Device serverDevice =
            Device.openLoopback(new DeviceOptions().loss(0.002).seed(1));
    private final Device clientDevice = Device.openLoopback();
    private final PerfServer server = new PerfServer(serverDevice, 0);
    private final InetSocketAddress address = new InetSocketAddress(serverDevice.address(), server.port());

    PerfTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        server.close();
        clientDevice.close();
        serverDevice.close();
    }

    private static PerfSettings settings(Workload workload, int mtu, OptionalLong iterations) {
        return new PerfSettings(
                workload, mtu, OptionalInt.of(17), Duration.ofMillis(8), Duration.ofMillis(20), iterations);
    }

    private static <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    private Future<PerfResult> serve(Operation operation) {
        return inBackground(
                () -> server.serve(settings(new Workload(operation, 8, 1, 1, false), 1024, OptionalLong.empty())));
    }

    @ParameterizedTest
    @CsvSource({
        "WRITE, 5000, false",
        "WRITE, 64, false",
        "READ, 5000, false",
        "SEND, 5000, false",
        "ATOMIC, 8, false",
        "WRITE, 8, true",
        "READ, 8, true",
        "SEND, 8, true",
        "ATOMIC, 8, true"
    })
    void bothSidesReportTheClientsRun(Operation operation, int size, boolean latency) throws Exception {
        Future<PerfResult> served = serve(operation);
        PerfResult result = PerfClient.run(
                clientDevice,
                address,
                settings(new Workload(operation, size, 3, 9, latency), 4096, OptionalLong.of(25)));
        assertThat(result.messages()).isEqualTo(75);
        assertThat(result.mtu()).isEqualTo(1024);
        assertThat(result.dataCheck()).isEqualTo(DataCheck.PASSED);
        assertThat(result.latency().isPresent()).isEqualTo(latency);
        assertThat(served.get()).isEqualTo(result);
    }

    @Test
    void aTimedRunLastsItsTimeAlsoAfterSomeoneProbedThePort() throws Exception {
        serve(Operation.SEND);
        new Socket(address.getAddress(), address.getPort()).close();
        PerfResult result = PerfClient.run(
                clientDevice,
                address,
                settings(new Workload(Operation.SEND, 100, 1, 8, false), 4096, OptionalLong.empty()));
        assertThat(result.time()).isGreaterThanOrEqualTo(Duration.ofMillis(20));
        assertThat(result.dataCheck()).isEqualTo(DataCheck.PASSED);
    }

    /** The client spoils one slot of its memory, or for atomics claims one more than it sent. */
    @ParameterizedTest
    @EnumSource
    void theDataCheckNoticesWrongData(Operation operation) throws Exception {
        Future<PerfResult> served = serve(operation);
        PerfSettings settings = settings(new Workload(operation, 8, 2, 4, false), 1024, OptionalLong.empty());
        try (Control control = Control.connect(clientDevice.address(), address);
                Bench bench = new Bench(clientDevice, settings.workload(), true)) {
            Handshake handshake = new Handshake(control, settings);
            handshake.exchangeWorkloads();
            int mtu = handshake.agreeOnMtu();
            Requester requester =
                    new Requester(bench, handshake.connect(bench.queuePairs, bench.region.remote(0), mtu));
            long spot = bench.offset(3, 1);
            bench.fill();
            bench.region.memory().putLong(spot, 0);
            requester.runCheck();
            requester.run(Duration.ZERO, 1);
            if (operation == Operation.READ) {
                bench.region.memory().putLong(spot, 0);
            }
            PerfResult claimed =
                    new PerfResult(settings.workload(), mtu, 1, Duration.ZERO, Optional.empty(), DataCheck.SKIPPED);
            control.write(Reports.encode(
                    claimed, requester.total() + (operation == Operation.ATOMIC ? 1 : 0), requester.resultsAreRight()));
            assertThat(served.get().dataCheck()).isEqualTo(DataCheck.FAILED);
        }
    }

    @Test
    void aTimedRunPostsLittleAhead() throws Exception {
        serve(Operation.READ);
        Workload large = new Workload(Operation.READ, 32 << 20, 1, 128, false);
        PerfSettings instant =
                new PerfSettings(large, 1024, OptionalInt.of(17), Duration.ZERO, Duration.ZERO, OptionalLong.empty());
        assertThat(PerfClient.run(clientDevice, address, instant).messages()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"WRITE, 5000", "READ, 5000", "SEND, 5000", "ATOMIC, 8"})
    void twoFixedPeersNeedNoHandshake(Operation operation, int size) throws Exception {
        PerfSettings settings = settings(new Workload(operation, size, 1, 4, false), 1024, OptionalLong.of(30));
        Future<PerfResult> served = respond(settings);
        assertThat(FixedRun.request(clientDevice, wiredServer(WIRED), settings).messages())
                .isEqualTo(30);
        assertThat(served.get().messages()).isEqualTo(30);
    }

    @Test
    void aFixedPeersWrongKeyIsNamed() throws Exception {
        PerfSettings settings = settings(new Workload(Operation.WRITE, 8, 1, 4, false), 1024, OptionalLong.of(30));
        Future<PerfResult> served = respond(settings);
        assertThatIOException()
                .isThrownBy(() -> FixedRun.request(clientDevice, wiredServer(new RemoteAddress(0, 7)), settings))
                .withMessageContaining("REMOTE_ACCESS_ERROR");
        assertThatThrownBy(served::get).hasMessageContainingAll("R_Key", "--rkey");
    }

    private FixedPeer wiredServer(RemoteAddress buffer) {
        return new FixedPeer(serverDevice.address(), 17, 2, 0xfffff0, buffer);
    }

    private Future<PerfResult> respond(PerfSettings settings) throws InterruptedException {
        CountDownLatch ready = new CountDownLatch(1);
        FixedPeer client = new FixedPeer(clientDevice.address(), 2, 17, 0xfffff0, WIRED);
        Future<PerfResult> served =
                inBackground(() -> FixedRun.respond(serverDevice, client, settings, ready::countDown));
        ready.await();
        return served;
    }

    @Test
    void differentOperationsAreNamedOnBothSides() {
        Future<PerfResult> served = serve(Operation.READ);
        assertThatIOException()
                .isThrownBy(() -> PerfClient.run(
                        clientDevice,
                        address,
                        settings(new Workload(Operation.WRITE, 8, 1, 1, false), 256, OptionalLong.of(1))))
                .withMessageContaining("does not measure write");
        assertThatThrownBy(served::get).hasMessageContaining("does not measure read");
    }

    @Test
    void aConnectionThatCannotEvenStartNamesBothAddresses() throws IOException {
        InetAddress notLocal = InetAddress.getByName("203.0.113.77");
        assertThatIOException()
                .isThrownBy(() -> Control.connect(notLocal, address))
                .withMessageContainingAll("cannot reach " + address.getHostString(), "from 203.0.113.77");
    }

    @Test
    void anotherProtocolOnThePortIsNamed() throws Exception {
        Future<PerfResult> served = serve(Operation.READ);
        try (Socket socket = new Socket(address.getAddress(), address.getPort())) {
            socket.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes());
            assertThatThrownBy(served::get).hasMessageContaining("neither roce perf nor perftest");
        }
    }
}
