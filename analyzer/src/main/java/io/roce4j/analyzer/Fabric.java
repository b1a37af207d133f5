package io.roce4j.analyzer;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The capture by hosts and links. Later releases may add components to these records; their constructors are not API.
 *
 * @param diagnosis sentences on how loss, marks and latency are spread; empty with few hosts
 * @param hosts the worst first, and at most 10,000
 * @param hostPairs one entry for each direction, the worst first, and at most 20,000
 * @param pauseSenders the longest paused first
 */
public record Fabric(
        List<String> diagnosis, List<Host> hosts, List<HostPair> hostPairs, List<PauseSender> pauseSenders) {
    /**
     * Totals over a host's connections.
     *
     * @param vni of the overlay that it lives in
     * @param resentPackets its requests that it sent again after loss
     * @param ecnMarked marked packets on their way to it
     * @param cnps those that it sent
     * @param pauseFrames those from its MAC address
     * @param latencyMicros how long it takes to answer: the median over its connections of their medians
     * @param unanswered connections on which requests to it got no reply
     * @param named the findings about the fabric that point at it
     * @param time where the time of its requests went
     * @param sendingBitsPerSecond the usual rate within the messages whose data it sends
     * @param replyMicros the median time from a packet that asks it for a reply, to that reply
     * @param replyTailMicros the 99th percentile of that, within a factor of two
     * @param turnaroundMicros the median time from data that reaches it to its next data: its program's, if that waits
     */
    public record Host(
            String address,
            @Nullable Integer vni,
            long connections,
            long bytesSent,
            long bytesReceived,
            long packetsSent,
            long resentPackets,
            long ecnMarked,
            long cnps,
            long pauseFrames,
            @Nullable Double latencyMicros,
            long unanswered,
            List<Rule> named,
            @Nullable TimeSplit time,
            @Nullable Long sendingBitsPerSecond,
            @Nullable Double replyMicros,
            @Nullable Double replyTailMicros,
            @Nullable Double turnaroundMicros) {}

    /**
     * What one host sent to another.
     *
     * @param bytes payload, resends included
     * @param resentPackets requests sent again after loss
     * @param latencyMicros of the source's requests: the median over the connections of their medians
     */
    public record HostPair(
            String source,
            String destination,
            @Nullable Integer vni,
            long connections,
            long packets,
            long bytes,
            long resentPackets,
            long ecnMarked,
            long cnps,
            @Nullable Double latencyMicros) {}

    /**
     * The pause frames of one port for one priority.
     *
     * @param priority null where the whole link was paused
     * @param frames those that stop traffic
     * @param longestNanos the longest time without a break
     */
    public record PauseSender(
            String mac,
            @Nullable Integer priority,
            long frames,
            long pausedNanos,
            long longestNanos,
            long firstFrame) {}
}
