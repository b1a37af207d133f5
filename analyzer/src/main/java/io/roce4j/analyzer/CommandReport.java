package io.roce4j.analyzer;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The commands of upper layers such as NVMe-oF and NFS. Read these records through their accessors, as with
 * {@link Report}.
 *
 * @param timed how many commands have a latency; the two lists are drawn from them
 * @param queues those with failures first, then those with the slowest commands
 * @param slowest up to 100, the slowest first
 * @param sample up to 2,000, each command as likely as any other, by frame
 */
public record CommandReport(
        long timed, List<Queue> queues, long omittedQueues, List<Command> slowest, List<Command> sample) {

    /**
     * The commands of one connection.
     *
     * @param name such as "I/O queue 1 of disk"
     * @param recognisedBy "cm", "content" or "user"
     * @param allowedDepth the queue's size or the highest grant of credits
     * @param maxDepth the most commands that the capture shows to be open at once; 0 if it has only one direction
     * @param unmatched completions and transfers whose command the capture lacks
     * @param unread SENDs that the layer could not read
     * @param kinds the most frequent first
     * @param totalMicros the latencies of all its commands, added up
     */
    public record Queue(
            int connection,
            String protocol,
            @Nullable String name,
            String recognisedBy,
            String host,
            String target,
            @Nullable Integer allowedDepth,
            int maxDepth,
            long unmatched,
            long unread,
            List<Kind> kinds,
            Split totalMicros) {}

    /**
     * The commands of one kind on a queue. Each is in one of the four counts.
     *
     * @param declined answered with a "no" that programs expect, such as for a file that does not exist
     * @param unfinished with no completion in the capture
     * @param bytes the data of those that succeeded
     */
    public record Kind(
            String kind,
            long succeeded,
            long declined,
            long failed,
            long unfinished,
            long bytes,
            long minSize,
            long meanSize,
            long maxSize,
            Connection.@Nullable Latency latencyMicros,
            @Nullable Split meanMicros) {

        public long count() {
            return succeeded + declined + failed + unfinished;
        }
    }

    /**
     * One completed command.
     *
     * @param details such as "namespace 1, LBA 4096, 8 blocks"
     * @param status in words, if it was declined or failed
     * @param transferFrames where its first READs and WRITEs start
     * @param startNanos after the capture's start
     */
    public record Command(
            int connection,
            String protocol,
            String kind,
            long id,
            @Nullable String details,
            long size,
            @Nullable String status,
            boolean failed,
            long frame,
            List<Long> transferFrames,
            long completionFrame,
            long startNanos,
            double latencyMicros,
            Split splitMicros) {}

    /**
     * The three parts of a latency.
     *
     * @param waiting none of the command's messages was under way: the target had the next move
     * @param transfer from the first to the last packet of each of its messages
     * @param recovery one of its messages waited to be sent again
     */
    public record Split(double waiting, double transfer, double recovery) {
        public double total() {
            return waiting + transfer + recovery;
        }
    }
}
