package io.roce4j.analyzer.html;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Report;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The commands of NVMe-oF, NFS and the like that the page shows.
 *
 * @param timed how many the capture has
 * @param kinds a line for each kind on each queue
 * @param commands the report's slowest and its sample, the slowest first
 * @param slowest how many of those are known to be the slowest of all
 */
record StorageCommands(long timed, List<QueueKind> kinds, List<CommandReport.Command> commands, int slowest) {
    record QueueKind(
            int connection, String protocol, @Nullable String queue, CommandReport.Kind totals) {}

    static StorageCommands of(Report report, boolean withPayload) {
        CommandReport all = report.commands();
        if (all == null) {
            return new StorageCommands(0, List.of(), List.of(), 0);
        }
        // A queue's name quotes the payload of its Connect command.
        List<QueueKind> kinds = all.queues().stream()
                .flatMap(queue -> queue.kinds().stream()
                        .map(kind -> new QueueKind(
                                queue.connection(), queue.protocol(), withPayload ? queue.name() : null, kind)))
                .limit(Limits.KINDS_OF_QUEUES)
                .toList();
        List<CommandReport.Command> commands = Stream.concat(all.slowest().stream(), all.sample().stream())
                .distinct()
                .sorted(Comparator.comparingDouble(CommandReport.Command::latencyMicros)
                        .reversed())
                .toList();
        return new StorageCommands(all.timed(), kinds, commands, all.slowest().size());
    }
}
