package io.roce4j.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.tools.perf.PerfResult;
import io.roce4j.tools.perf.Workload;
import io.roce4j.transport.Counter;
import java.util.Locale;
import java.util.Map;

/** The result of {@code roce perf} in print. The counters are those of this side's device over the whole run. */
record PerfReport(PerfResult result, Map<Counter, Long> counters) {
    String text() {
        Workload workload = result.workload();
        String latency = result.latency()
                .map(micros -> String.format(
                        Locale.ROOT,
                        "latency in us: min %.2f, p50 %.2f, p90 %.2f, p99 %.2f, p99.9 %.2f, max %.2f%n",
                        micros.min(),
                        micros.p50(),
                        micros.p90(),
                        micros.p99(),
                        micros.p999(),
                        micros.max()))
                .orElse("");
        return String.format(
                Locale.ROOT,
                "%s of %d bytes, MTU %d, %d QP%s: %,d messages in %.2f s%n%.3f Gbit/s (%,.1f MB/s), %,.0f messages/s%n%s"
                        + "data check %s; this side resent %,d packets and timed out %,d times",
                workload.operation(),
                workload.size(),
                result.mtu(),
                workload.queuePairs(),
                workload.queuePairs() == 1 ? "" : "s",
                result.messages(),
                seconds(),
                result.gigabitsPerSecond(),
                result.gigabitsPerSecond() * 1000 / Byte.SIZE,
                result.messagesPerSecond(),
                latency,
                lowerCase(result.dataCheck()),
                count(Counter.RETRANSMITTED_PACKETS),
                count(Counter.ACK_TIMEOUTS));
    }

    String json() {
        Workload workload = result.workload();
        ObjectNode root = JsonNodeFactory.instance
                .objectNode()
                .put("schema", 1)
                .put("operation", lowerCase(workload.operation()))
                .put("size", workload.size())
                .put("mtu", result.mtu())
                .put("queuePairs", workload.queuePairs())
                .put("messages", result.messages())
                .put("seconds", seconds())
                .put("gigabitsPerSecond", result.gigabitsPerSecond())
                .put("messagesPerSecond", result.messagesPerSecond())
                .put("dataCheck", lowerCase(result.dataCheck()))
                .put("retransmittedPackets", count(Counter.RETRANSMITTED_PACKETS))
                .put("ackTimeouts", count(Counter.ACK_TIMEOUTS));
        result.latency()
                .ifPresent(micros -> root.putObject("latencyMicros")
                        .put("min", micros.min())
                        .put("p50", micros.p50())
                        .put("p90", micros.p90())
                        .put("p99", micros.p99())
                        .put("p999", micros.p999())
                        .put("max", micros.max()));
        return root.toPrettyString();
    }

    private double seconds() {
        return result.time().toNanos() / 1e9;
    }

    private long count(Counter counter) {
        return counters.getOrDefault(counter, 0L);
    }

    private static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
