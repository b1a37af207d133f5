package io.roce4j.tools.perf;

import io.roce4j.tools.perf.PerfResult.DataCheck;
import io.roce4j.tools.perf.PerfResult.Latency;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Device;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.HdrHistogram.Histogram;

/** The side that sends the requests and measures. */
public final class PerfClient {
    /** ib_send_bw's server ends after so many messages on each queue pair, unless given -n. */
    private static final long PERFTEST_ITERATIONS = 1000;

    private static final Duration UNLIMITED = Duration.ofDays(3650);
    /** Several short warm-ups let the compiler see each loop end, so that the timed run is not thrown out of compiled code. */
    private static final int WARM_UP_RUNS = 8;

    private PerfClient() {}

    /** Makes one run against a {@code roce perf} or perftest server, whichever answers at that TCP address. */
    public static PerfResult run(Device device, InetSocketAddress server, PerfSettings settings)
            throws IOException, InterruptedException {
        Workload workload = settings.workload();
        PerftestModes modes = new PerftestModes(device);
        try (Control control = connect(device, server, modes)) {
            Handshake handshake = new Handshake(control, settings);
            boolean perftest = handshake.withPerftest();
            OptionalLong iterations = settings.iterations();
            if (!perftest) {
                handshake.exchangeWorkloads();
            } else if (workload.operation() == Operation.SEND) {
                if (workload.latency()) {
                    throw new IOException("SEND latency needs roce perf as the server: ib_send_bw does not echo");
                }
                iterations = OptionalLong.of(iterations.orElse(PERFTEST_ITERATIONS));
            }
            int mtu = handshake.agreeOnMtu();
            try (Bench bench = new Bench(device, workload, !perftest)) {
                if (workload.operation() == Operation.WRITE || workload.operation() == Operation.SEND) {
                    bench.fill();
                }
                Requester requester =
                        new Requester(bench, handshake.connect(bench.queuePairs, bench.region.remote(0), mtu));
                if (perftest) {
                    bench.watch = modes::watchServer;
                    try {
                        PerfResult result = measure(requester, settings, iterations, mtu);
                        endWithPerftest(control, handshake, modes, result);
                        modes.watchServer();
                        return result;
                    } catch (PerftestModes.Refusal named) {
                        throw named;
                    } catch (IOException e) {
                        modes.explainFailure(server);
                        throw new IOException(e.getMessage() + ". A _lat program or -b would not work either", e);
                    }
                }
                PerfResult result = measure(requester, settings, iterations, mtu);
                control.write(Reports.encode(result, requester.total(), requester.resultsAreRight()));
                return result.checked(control.read(1).get() != 0);
            }
        }
    }

    private static Control connect(Device device, InetSocketAddress server, PerftestModes modes)
            throws IOException, InterruptedException {
        try {
            return Control.connect(device.address(), server);
        } catch (IOException e) {
            if (e.getCause() instanceof ConnectException) {
                modes.refuseListener(server);
            }
            throw e;
        }
    }

    static PerfResult measure(Requester requester, PerfSettings settings, OptionalLong iterations, int mtu)
            throws IOException {
        Workload workload = settings.workload();
        requester.runCheck();
        long warm = System.nanoTime() + settings.warmUp().toNanos();
        while (iterations.isEmpty() && System.nanoTime() - warm < 0) {
            requester.run(settings.warmUp().dividedBy(WARM_UP_RUNS), Long.MAX_VALUE);
        }
        long start = System.nanoTime();
        long messages =
                requester.run(iterations.isEmpty() ? settings.time() : UNLIMITED, iterations.orElse(Long.MAX_VALUE));
        Duration time = Duration.ofNanos(System.nanoTime() - start);
        Optional<Latency> latency =
                workload.latency() ? Optional.of(latency(requester.roundTrips, workload)) : Optional.empty();
        return new PerfResult(workload, mtu, messages, time, latency, DataCheck.SKIPPED);
    }

    private static Latency latency(Histogram roundTrips, Workload workload) {
        double nanosPerUnit = workload.operation() == Operation.SEND ? 2000 : 1000;
        return new Latency(
                roundTrips.getMinValue() / nanosPerUnit,
                roundTrips.getValueAtPercentile(50) / nanosPerUnit,
                roundTrips.getValueAtPercentile(90) / nanosPerUnit,
                roundTrips.getValueAtPercentile(99) / nanosPerUnit,
                roundTrips.getValueAtPercentile(99.9) / nanosPerUnit,
                roundTrips.getMaxValue() / nanosPerUnit);
    }

    private static void endWithPerftest(Control control, Handshake handshake, PerftestModes modes, PerfResult result)
            throws IOException {
        control.setPatience(PerftestModes.LONGEST_PAUSE);
        handshake.meet();
        if (result.workload().operation() != Operation.SEND) {
            try {
                Reports.swapWithPerftest(control, result);
            } catch (IOException e) {
                modes.watchServer();
                throw new PerftestModes.Refusal(
                        "takes no report of bandwidth. Unless it has just died, it is a _lat program");
            }
            handshake.meet();
        }
        Reports.sayDone(control);
    }
}
