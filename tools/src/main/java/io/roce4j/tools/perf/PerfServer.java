package io.roce4j.tools.perf;

import io.roce4j.tools.perf.PerfResult.DataCheck;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Access;
import io.roce4j.transport.Device;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.Listener;
import java.io.IOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;

/** The side that answers. It listens on TCP at the device's address alone. */
public final class PerfServer implements AutoCloseable {
    /** perftest's TCP port. */
    public static final int DEFAULT_PORT = 18_515;

    /** perftest does not tell its message size, so there is room for the largest that its -a tries. */
    private static final int PERFTEST_ROOM = 8 << 20;
    /** Twice this many receives are posted, which is perftest's own default. */
    private static final int PERFTEST_DEPTH = 256;

    private final Device device;
    private final ServerSocket listener;

    /** Listens on a port, or on a free one if it is 0. */
    public PerfServer(Device device, int port) throws IOException {
        this.device = device;
        try {
            listener = new ServerSocket(port, 1, device.address());
        } catch (BindException e) {
            throw new IOException(
                    "cannot listen on TCP port " + port + " of "
                            + device.address().getHostAddress() + " (" + e.getMessage()
                            + "): choose another with --port",
                    e);
        }
    }

    /** Returns the TCP port. */
    public int port() {
        return listener.getLocalPort();
    }

    /** Waits for a {@code roce perf} or perftest client, serves its run and returns the figures. */
    public PerfResult serve(PerfSettings settings) throws IOException, InterruptedException {
        try (Control control = accept()) {
            PerftestModes modes = new PerftestModes(device);
            Handshake handshake = new Handshake(control, settings);
            boolean perftest = handshake.withPerftest();
            Workload workload = perftest ? roomForStranger(settings.workload()) : handshake.exchangeWorkloads();
            int mtu = handshake.agreeOnMtu();
            try (Bench bench = new Bench(device, workload, !perftest, rightsFor(workload.operation()))) {
                if (workload.operation() == Operation.READ) {
                    bench.fill();
                }
                Responder responder = new Responder(bench);
                handshake.connect(bench.queuePairs, bench.region.remote(0), mtu);
                if (perftest) {
                    PerfResult blank = new PerfResult(
                            settings.workload(), mtu, 0, Duration.ZERO, Optional.empty(), DataCheck.SKIPPED);
                    bench.watch = modes::watchClient;
                    return servePerftest(control, handshake, responder, modes, blank);
                }
                ByteBuffer report = responder.serveUntil(() -> control.readAfterRun(Reports.LENGTH));
                PerfResult result = Reports.decode(
                        report, workload, mtu, isIntact(bench, responder, Reports.totalMessages(report)));
                control.write(new byte[] {(byte) (result.dataCheck() == DataCheck.PASSED ? 1 : 0)});
                return result;
            }
        }
    }

    private Control accept() throws IOException {
        try (ConnectionManager manager = ConnectionManager.open(device)) {
            Listener samePort = manager.listen(port());
            return Control.accept(listener, () -> PerftestModes.refuseCallers(samePort));
        }
    }

    private static PerfResult servePerftest(
            Control control, Handshake handshake, Responder responder, PerftestModes modes, PerfResult blank)
            throws IOException, InterruptedException {
        responder.serveUntil(() -> control.readAfterRun(Handshake.KEY_LENGTH));
        PerfResult result = Reports.withPerftestsFigures(
                blank, responder.lastLength(), responder.received(), responder.sinceFirstArrival());
        modes.requireRun();
        handshake.answerMeeting();
        if (blank.workload().operation() != Operation.SEND) {
            result = Reports.swapWithPerftest(control, blank);
            handshake.meet();
        }
        Reports.sayDone(control);
        return result;
    }

    private static boolean isIntact(Bench bench, Responder responder, long totalMessages) {
        return switch (bench.workload.operation()) {
            case WRITE -> bench.holdsFill();
            case SEND -> bench.holdsFill() && responder.received() == totalMessages;
            case ATOMIC -> bench.region.memory().getLong(0) == totalMessages;
            case READ -> true;
        };
    }

    static Workload roomForStranger(Workload asked) {
        int room = Math.max(asked.size(), Math.min(PERFTEST_ROOM, Workload.MAX_BYTES / asked.queuePairs()));
        int depth = Math.max(asked.depth(), PERFTEST_DEPTH / asked.queuePairs());
        Operation operation = asked.operation();
        return new Workload(
                operation, operation == Operation.ATOMIC ? asked.size() : room, asked.queuePairs(), depth, false);
    }

    static Access[] rightsFor(Operation operation) {
        return switch (operation) {
            case WRITE -> new Access[] {Access.REMOTE_WRITE};
            case READ -> new Access[] {Access.REMOTE_READ};
            case ATOMIC -> new Access[] {Access.REMOTE_ATOMIC};
            case SEND -> new Access[0];
        };
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
