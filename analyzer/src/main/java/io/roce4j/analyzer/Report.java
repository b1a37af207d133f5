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
 * @param betweenEnds the comparison of capture points, if there were several
 * @param time where the time went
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
        Fabric fabric,
        TimeReport time) {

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
     * What happened between capture points. A point is named by its file, or is "this" or the "other" end.
     *
     * @param matched packets seen at more than one
     * @param missedByCapture frames that a capture lacks although they evidently passed it
     * @param undecided packets that vanished, where nothing tells loss from a frame that a capture missed
     * @param hops the worst first
     * @param lost the first 10,000
     */
    public record BetweenEnds(
            long matched,
            long lostCount,
            long reordered,
            long missedByCapture,
            long undecided,
            List<Point> points,
            List<Hop> hops,
            List<Lost> lost) {}

    /**
     * One capture.
     *
     * @param clockAheadNanos how far its clock was from the report's, at its last packet
     */
    public record Point(String name, long packets, long missedByCapture, long clockAheadNanos) {}

    /** The packets that were last seen at one point, and never reached the next on their way. */
    public record Hop(String after, String before, long lost, long undecided) {}

    /**
     * A packet that passed one capture point and never reached the next.
     *
     * @param seenIn the capture in which {@code frame} counts: "this" for the one analyzed, or the "other" end's
     */
    public record Lost(
            String seenIn,
            long frame,
            String source,
            String destination,
            int qp,
            String opcode,
            int psn,
            String after,
            String before) {}

    /** How many entries the lists leave out, to keep within their limits. */
    public record Omitted(long connections, long keys, long operations) {}
}
