package io.roce4j.analyzer;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that an analysis found. The JSON report has the same names. Later releases may add components to these records,
 * so read them through their accessors; their constructors are not API.
 *
 * @param connections the worst first, then the busiest
 * @param findings the worst first, then those that cost most connections or time, then by frame
 * @param keys the ledger of R_Keys, those that were refused first
 * @param commands those of upper layers such as NVMe-oF, if a connection carries one
 * @param operations each operation, if the options asked for them
 * @param betweenEnds the comparison with a capture from the other end, if one was given
 */
public record Report(
        int schema,
        String verdict,
        Capture capture,
        IcrcCounts icrc,
        List<Connection> connections,
        List<Finding> findings,
        List<Key> keys,
        Congestion congestion,
        @Nullable CommandReport commands,
        @Nullable List<OperationRecord> operations,
        @Nullable BetweenEnds betweenEnds,
        Omitted omitted,
        Fabric fabric) {

    /** The highest severity among the findings. */
    public Optional<Severity> worst() {
        return findings.stream().findFirst().map(Finding::severity);
    }

    /**
     * What was read.
     *
     * @param startNanos the first frame's time since 1970
     * @param droppedFrames what the capturing system said that it dropped
     */
    public record Capture(long frames, long rocePackets, long startNanos, long durationNanos, long droppedFrames) {}

    /** A packet that the snap length cut is unchecked. */
    public record IcrcCounts(long good, long bad, long unchecked) {}

    /**
     * What the wire showed of one R_Key at one responder. Keys and addresses are in hexadecimal.
     *
     * @param otherTags keys with the same 24-bit index that also appeared
     */
    public record Key(
            String responder,
            String key,
            List<KeyUse> worked,
            List<String> otherTags,
            @Nullable Long invalidatedFrame,
            @Nullable Long firstRefusedFrame) {}

    /** The span of addresses, end excluded, within which an operation succeeded with a key. */
    public record KeyUse(String operation, String start, String end, long count, long lastFrame) {}

    /**
     * Signs of congestion in the whole capture.
     *
     * @param timeline equal intervals from the capture's start; empty if there was no sign
     */
    public record Congestion(long ecnMarked, long cnps, List<Pauses> pauses, List<Interval> timeline) {}

    /**
     * Pause frames that stopped one priority.
     *
     * @param quanta their sum, in units of 512 bit times
     */
    public record Pauses(int priority, long frames, long quanta) {}

    /** Counts from {@code startNanos} after the capture's start up to the next interval. */
    public record Interval(long startNanos, long ecnMarked, long cnps, long pauses) {}

    /**
     * What happened between two capture points.
     *
     * @param matched packets seen at both
     * @param missedByCapture packets that one capture lacks although they evidently passed it
     */
    public record BetweenEnds(long matched, long lostCount, long reordered, long missedByCapture, List<Lost> lost) {}

    /**
     * A packet that passed one capture point and never reached the other.
     *
     * @param seenIn "this" or "other": the capture in which {@code frame} counts
     */
    public record Lost(String seenIn, long frame, String source, String destination, int qp, String opcode, int psn) {}

    /** How many entries the lists leave out, to keep within their limits. */
    public record Omitted(long connections, long keys, long operations) {}
}
