package io.roce4j.tools.perf;

import io.roce4j.tools.perf.PerfResult.DataCheck;
import io.roce4j.tools.perf.PerfResult.Latency;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Optional;

/** The client's figures on their way to the server, which prints them too. */
final class Reports {
    /** Messages in all, timed messages, nanoseconds, six latencies, and the client's part of the data check. */
    static final int LENGTH = 9 * Long.BYTES + 1;

    private static final double PERFTEST_MEGABYTE = 1 << 20;

    private Reports() {}

    static byte[] encode(PerfResult result, long totalMessages, boolean intact) {
        Latency latency = result.latency().orElse(new Latency(0, 0, 0, 0, 0, 0));
        return ByteBuffer.allocate(LENGTH)
                .putLong(totalMessages)
                .putLong(result.messages())
                .putLong(result.time().toNanos())
                .putDouble(latency.min())
                .putDouble(latency.p50())
                .putDouble(latency.p90())
                .putDouble(latency.p99())
                .putDouble(latency.p999())
                .putDouble(latency.max())
                .put((byte) (intact ? 1 : 0))
                .array();
    }

    static long totalMessages(ByteBuffer report) {
        return report.getLong(0);
    }

    static PerfResult decode(ByteBuffer report, Workload workload, int mtu, boolean intactAtServer) {
        long messages = report.position(Long.BYTES).getLong();
        Duration time = Duration.ofNanos(report.getLong());
        Latency latency = new Latency(
                report.getDouble(),
                report.getDouble(),
                report.getDouble(),
                report.getDouble(),
                report.getDouble(),
                report.getDouble());
        return new PerfResult(
                        workload,
                        mtu,
                        messages,
                        time,
                        Optional.of(latency).filter(unused -> workload.latency()),
                        DataCheck.SKIPPED)
                .checked(report.get() != 0 && intactAtServer);
    }

    /**
     * Swaps perftest's five figures: size, iterations, peak and average MiB/s, and millions of messages a second. The
     * server's are not read by anyone. Returns {@code ours} with the peer's figures in it.
     */
    static PerfResult swapWithPerftest(Control control, PerfResult ours) throws IOException {
        long bandwidth = Double.doubleToLongBits(
                ours.messagesPerSecond() * ours.workload().size() / PERFTEST_MEGABYTE);
        long size = swap(control, ours.workload().size());
        long messages = swap(control, ours.messages());
        swap(control, 0); // no peak is measured, as with perftest's --noPeak
        swap(control, bandwidth);
        double rate =
                Double.longBitsToDouble(swap(control, Double.doubleToLongBits(ours.messagesPerSecond() / 1e6))) * 1e6;
        return withPerftestsFigures(ours, size, messages, Duration.ofNanos((long) (messages / rate * 1e9)));
    }

    /** A perftest server sends whatever its stack held, so the size is forced into range. */
    static PerfResult withPerftestsFigures(PerfResult ours, long size, long messages, Duration time) {
        Workload asked = ours.workload();
        int fitting = asked.operation() == Workload.Operation.ATOMIC
                ? asked.size()
                : (int) Math.max(1, Math.min(size, Workload.MAX_BYTES / asked.queuePairs()));
        Workload seen = new Workload(asked.operation(), fitting, asked.queuePairs(), asked.depth(), false);
        return new PerfResult(seen, ours.mtu(), messages, time, Optional.empty(), DataCheck.SKIPPED);
    }

    /** Ends a run as perftest does. Its own word is read, or closing our socket would reset the connection. */
    static void sayDone(Control control) throws IOException {
        byte[] done = Control.DONE.getBytes(StandardCharsets.US_ASCII);
        control.write(done);
        control.read(done.length);
    }

    private static long swap(Control control, long value) throws IOException {
        return control.exchange(ByteBuffer.allocate(Long.BYTES).putLong(value).array())
                .getLong();
    }
}
