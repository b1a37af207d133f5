package io.roce4j.tools.perf;

import java.time.Duration;
import java.util.Optional;

/**
 * What a run measured.
 *
 * @param workload the messages
 * @param mtu the path MTU that was used
 * @param messages how many were timed
 * @param time from the first of them being posted to the last completing
 * @param latency the time that single messages took, if that was measured
 * @param dataCheck whether the data arrived as it was sent
 */
public record PerfResult(
        Workload workload, int mtu, long messages, Duration time, Optional<Latency> latency, DataCheck dataCheck) {
    /** How the comparison of the data ended. */
    public enum DataCheck {
        /** Everything compared was equal. */
        PASSED,
        /** Bytes or counts differ. */
        FAILED,
        /** The peer is perftest, which has no way to compare. */
        SKIPPED
    }

    /**
     * Microseconds from posting to completion; for SEND, half the time until the peer's echo arrives.
     *
     * @param min the shortest
     * @param p50 the median
     * @param p90 the 90th percentile
     * @param p99 the 99th percentile
     * @param p999 the 99.9th percentile
     * @param max the longest
     */
    public record Latency(double min, double p50, double p90, double p99, double p999, double max) {}

    /** Returns the rate of messages. */
    public double messagesPerSecond() {
        return messages * 1e9 / Math.max(1, time.toNanos());
    }

    /** Returns the rate of payload. */
    public double gigabitsPerSecond() {
        return messagesPerSecond() * workload.size() * Byte.SIZE / 1e9;
    }

    PerfResult checked(boolean intact) {
        return new PerfResult(workload, mtu, messages, time, latency, intact ? DataCheck.PASSED : DataCheck.FAILED);
    }
}
