package io.roce4j.analyzer;

import java.util.List;
import java.util.stream.LongStream;

/**
 * What a watched capture has held so far. No count ever falls.
 *
 * @param hosts at most 1,000, and "other" for the rest. One that is silent for an hour is left out, and starts again at 0
 */
public record Counts(long frames, long droppedFrames, List<Host> hosts) {
    /** The upper bounds of {@link Host#latencies}: 2 microseconds to 2.1 seconds, in steps of four. */
    public static final List<Long> LATENCY_NANOS =
            LongStream.iterate(2000, nanos -> 4 * nanos).limit(11).boxed().toList();

    /**
     * The figures of {@link Fabric.Host}.
     *
     * @param address the MAC address, for a port that only pauses
     * @param latencies how many of the operations that it answered took up to each bound, and how many took longer
     * @param latencyNanos their sum
     */
    public record Host(
            String address,
            long packetsSent,
            long bytesSent,
            long bytesReceived,
            long resentPackets,
            long ecnMarked,
            long cnps,
            long pauseFrames,
            long pausedNanos,
            List<Long> latencies,
            double latencyNanos) {}
}
