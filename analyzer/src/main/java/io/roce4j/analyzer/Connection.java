package io.roce4j.analyzer;

import io.roce4j.codec.Transport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One life of a pair of QPs. A QP that is reset and used again starts another connection.
 *
 * @param aliases ids that a listener was given for this connection before its two halves were paired
 * @param a the side that spoke first
 * @param pairing how the two QPs were matched: "cm", "user", "traffic", "ambiguous" or "none"; "datagram" for UD
 * @param mtu the path MTU, or null if no message was long enough to show it
 * @param service what the CM exchange asked for, such as "NVMe-oF (port 4420)"
 * @param worst the highest severity among its findings, and those about hosts or links that name it
 * @param goodputBitsPerSecond the payload of completed operations over the connection's duration
 */
public record Connection(
        int id,
        List<Integer> aliases,
        Transport transport,
        Side a,
        Side b,
        String pairing,
        @Nullable Integer mtu,
        @Nullable String service,
        @Nullable Severity worst,
        long firstFrame,
        long lastFrame,
        long durationNanos,
        long packets,
        long goodputBitsPerSecond) {

    /**
     * One end, with what it sent.
     *
     * @param qp null if no packet in the capture names it
     * @param resentPackets requests sent again, after loss or after an RNR NAK
     * @param ecnMarked its packets that a switch marked as having met congestion
     * @param operations the work that it requested, by kind
     * @param trafficClass null if it sent nothing but CNPs, and on native InfiniBand
     * @param paceAfterCnps the rate of packets within its messages in the millisecond after each CNP, as a share of the
     *     rate before the first; null where the capture does not show both
     * @param time where the time of its requests went; null if it made none, or they took no time
     */
    public record Side(
            String address,
            @Nullable Integer qp,
            long packets,
            long resentPackets,
            long ecnMarked,
            long cnps,
            List<Operations> operations,
            @Nullable TrafficClass trafficClass,
            @Nullable Double paceAfterCnps,
            @Nullable TimeSplit time) {

        /** Such as "192.0.2.1 QP 17". */
        public String label() {
            return address + " QP " + (qp == null ? "?" : qp);
        }
    }

    /**
     * The operations of one kind that a side requested.
     *
     * @param completed those acknowledged; on UC and UD, those sent
     * @param unfinished those with no result in the capture
     * @param bytes the payload of the completed ones
     * @param minSize like the mean and the maximum, of those whose size the capture shows; null if there is none
     * @param latencyMicros from the first request packet to the last reply, as seen at the capture point
     */
    public record Operations(
            String kind,
            long completed,
            long failed,
            long unfinished,
            long bytes,
            @Nullable Long minSize,
            @Nullable Long meanSize,
            @Nullable Long maxSize,
            @Nullable Latency latencyMicros) {}

    /**
     * How a side's packets travel, by the first that carries data, or else by the first of all.
     *
     * @param priority of the VLAN tag
     * @param vni of the overlay that carries them
     * @param sourcePorts the first eight UDP source ports
     */
    public record TrafficClass(
            int dscp,
            boolean ecnCapable,
            @Nullable Integer vlan,
            @Nullable Integer priority,
            @Nullable Integer vni,
            List<Integer> sourcePorts) {}

    /** Percentiles, in microseconds. */
    public record Latency(double p50, double p90, double p99, double max) {}
}
