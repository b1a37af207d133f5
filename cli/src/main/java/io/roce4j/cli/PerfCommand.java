package io.roce4j.cli;

import io.roce4j.tools.perf.FixedPeer;
import io.roce4j.tools.perf.FixedRun;
import io.roce4j.tools.perf.PerfClient;
import io.roce4j.tools.perf.PerfResult;
import io.roce4j.tools.perf.PerfServer;
import io.roce4j.tools.perf.PerfSettings;
import io.roce4j.tools.perf.Workload;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "perf",
        description = {
            "Measure bandwidth or latency with another roce perf, perftest or a fixed device.",
            "A roce perf server takes the workload from its client. ib_write_bw, ib_read_bw, ib_send_bw and ib_atomic_bw are recognised by themselves; start them with the same size and queue pairs."
        })
final class PerfCommand implements Callable<Integer> {
    private static final int DEFAULT_IN_FLIGHT = 128;
    private static final int MAX_SECONDS = 1_000_000;

    @Spec
    private CommandSpec spec;

    @Parameters(index = "0", paramLabel = "OPERATION", description = "write, read, send or atomic.")
    private Operation operation = Operation.WRITE;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "PEER",
            description = "The server. Leave it out to be the server.")
    private @Nullable InetAddress peer;

    @Mixin
    private DeviceArguments deviceArguments;

    @Option(names = "--port", paramLabel = "N", description = "The server's TCP port. Default: ${DEFAULT-VALUE}.")
    private int port = PerfServer.DEFAULT_PORT;

    @Option(
            names = "--size",
            paramLabel = "N",
            description = "Bytes in a message. Default: 65536, or 8 for latency. Atomics always have 8.")
    private @Nullable Integer size;

    @Option(names = "--mtu", paramLabel = "N", description = "The largest path MTU. Default: what the link carries.")
    private @Nullable Integer mtu;

    @Option(names = "--seconds", paramLabel = "N", description = "How long to measure. Default: 3.")
    private double seconds = 3;

    @Option(names = "--warmup", paramLabel = "N", description = "Seconds to run before measuring. Default: 4.")
    private double warmUp = 4;

    @Option(
            names = "--iterations",
            paramLabel = "N",
            description =
                    "Send so many messages on each queue pair, with no warm-up. Against ib_send_bw: its -n, by default 1000.")
    private @Nullable Long iterations;

    @Option(
            names = "--latency",
            description = "Time one message at a time: half a round trip for send, else until it completes.")
    private boolean latency;

    @Option(names = "--qps", paramLabel = "N", description = "Queue pairs. Default: ${DEFAULT-VALUE}.")
    private int queuePairs = 1;

    @Option(
            names = "--depth",
            paramLabel = "N",
            description = "Messages in flight on each queue pair. Default: 128 shared among them, at least 1 each.")
    private @Nullable Integer depth;

    @Option(
            names = "--loss",
            paramLabel = "PERCENT",
            description = "Drop this share of the packets that arrive at this side.")
    private double lossPercent;

    @Option(
            names = "--timeout",
            paramLabel = "CODE",
            description = "The ACK timeout, 4.096 us times 2^CODE. Default: 14, or 17 against perftest.")
    private @Nullable Integer timeout;

    @Mixin
    private FixedPeerOptions fixed;

    @Option(names = "--json", description = "Print the result as JSON.")
    private boolean json;

    @Override
    public Integer call() throws Exception {
        require(seconds > 0 && seconds <= MAX_SECONDS, "--seconds must be above 0 and at most " + MAX_SECONDS);
        require(warmUp >= 0 && warmUp <= MAX_SECONDS, "--warmup must be from 0 to " + MAX_SECONDS);
        require(lossPercent >= 0 && lossPercent <= 100, "--loss must be a percentage from 0 to 100");
        require(iterations == null || iterations > 0, "--iterations must be at least 1");
        require(timeout == null || (timeout >= 1 && timeout <= 31), "--timeout must be from 1 to 31");
        Workload workload = workload();
        InetSocketAddress server = peer == null ? null : deviceArguments.reach(peer, port);
        Optional<FixedPeer> fixedPeer = fixed.peer(peer, workload);
        OrderlyStop stop = new OrderlyStop();
        return stop.run(() -> {
            Device device = stop.own(deviceArguments.open(new DeviceOptions().loss(lossPercent / 100)));
            PerfSettings settings = new PerfSettings(
                    workload,
                    DeviceArguments.pathMtu(mtu, device),
                    timeout == null ? OptionalInt.empty() : OptionalInt.of(timeout),
                    Duration.ofNanos((long) (warmUp * 1e9)),
                    Duration.ofNanos((long) (seconds * 1e9)),
                    iterations == null ? OptionalLong.empty() : OptionalLong.of(iterations));
            PerfResult result = fixedPeer.isPresent()
                    ? face(fixedPeer.get(), device, settings)
                    : server == null ? serve(device, settings) : PerfClient.run(device, server, settings);
            PerfReport report = new PerfReport(result, device.counters());
            spec.commandLine().getOut().println(json ? report.json() : report.text());
            return result.dataCheck() == PerfResult.DataCheck.FAILED ? ExitStatus.FAULT_FOUND : ExitStatus.DONE;
        });
    }

    private Workload workload() {
        int bytes = size != null ? size : latency ? Long.BYTES : 65_536;
        int each = depth != null ? depth : Math.max(1, DEFAULT_IN_FLIGHT / Math.max(1, queuePairs));
        return new Workload(operation, operation == Operation.ATOMIC ? Long.BYTES : bytes, queuePairs, each, latency);
    }

    private PerfResult face(FixedPeer other, Device device, PerfSettings settings) throws IOException {
        String ready = "listening on " + device.address().getHostAddress() + " QP " + other.ownQpNumber();
        return fixed.respond
                ? FixedRun.respond(
                        device,
                        other,
                        settings,
                        () -> spec.commandLine().getErr().println(ready))
                : FixedRun.request(device, other, settings);
    }

    private PerfResult serve(Device device, PerfSettings settings) throws IOException, InterruptedException {
        try (PerfServer server = new PerfServer(device, DeviceArguments.port(port))) {
            spec.commandLine()
                    .getErr()
                    .println("listening on " + device.address().getHostAddress() + " TCP port " + server.port());
            return server.serve(settings);
        }
    }

    private static void require(boolean valid, String message) {
        if (!valid) {
            throw new IllegalArgumentException(message);
        }
    }
}
