package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.CommandReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** Collects queues and commands, and keeps the worst and a sample. */
final class CommandLedger {
    private static final int MOST_SLOWEST = 100;
    private static final int MOST_SAMPLED = 2000;
    private static final int MOST_QUEUES = 10_000;

    private record Entry(long rank, Claim claim, TrackedCommand command, Timing timing) {}

    private record Ended(CommandReport.Queue queue, boolean hasFailures, long slowest) {}

    private static final Comparator<Ended> WORST_FIRST = Comparator.comparing((Ended ended) -> !ended.hasFailures())
            .thenComparingLong(ended -> -ended.slowest())
            .thenComparingInt(ended -> ended.queue().connection());

    /** The entries of the highest ranks. */
    private static final class Best {
        private final int capacity;
        private final PriorityQueue<Entry> lowestFirst = new PriorityQueue<>(Comparator.comparingLong(Entry::rank)
                .thenComparingLong(entry -> -entry.command().frame()));
        private long least = Long.MIN_VALUE;

        Best(int capacity) {
            this.capacity = capacity;
        }

        void offer(long rank, Claim claim, TrackedCommand command, Timing timing) {
            if (rank >= least) {
                add(new Entry(rank, claim, command, timing));
            }
        }

        private void add(Entry entry) {
            lowestFirst.add(entry);
            if (lowestFirst.size() > capacity) {
                lowestFirst.remove();
                least = lowestFirst.element().rank();
            }
        }

        Stream<CommandReport.Command> describe(long captureStart) {
            return lowestFirst.stream()
                    .filter(entry -> entry.claim().evidence.isBorneOut())
                    .map(entry -> CommandLedger.describe(entry, captureStart))
                    .sorted(Comparator.comparingLong(CommandReport.Command::frame));
        }
    }

    private final Best slowest = new Best(MOST_SLOWEST);
    private final Best sample = new Best(MOST_SAMPLED);
    private final List<Ended> queues = new ArrayList<>();
    private long queueCount;
    private long timed;

    void add(Claim claim, TrackedCommand command, Timing timing) {
        slowest.offer(timing.total(), claim, command, timing);
        sample.offer(Hashing.hash(command.frame()), claim, command, timing);
    }

    void add(CommandReport.Queue queue, QueueTotals totals) {
        queueCount++;
        timed += totals.timed();
        queues.add(new Ended(queue, queue.kinds().stream().anyMatch(kind -> kind.failed() > 0), totals.slowest()));
        if (queues.size() == 2 * MOST_QUEUES) {
            cut();
        }
    }

    /** Null if no connection carries an upper layer. */
    @Nullable
    CommandReport report(long captureStart) {
        if (queues.isEmpty()) {
            return null;
        }
        cut();
        return new CommandReport(
                timed,
                queues.stream().map(Ended::queue).toList(),
                queueCount - queues.size(),
                slowest.describe(captureStart)
                        .sorted(Comparator.comparingDouble(command -> -command.latencyMicros()))
                        .toList(),
                sample.describe(captureStart).toList());
    }

    private void cut() {
        queues.sort(WORST_FIRST);
        queues.subList(Math.min(queues.size(), MOST_QUEUES), queues.size()).clear();
    }

    private static CommandReport.Command describe(Entry entry, long captureStart) {
        TrackedCommand command = entry.command();
        Timing timing = entry.timing();
        return new CommandReport.Command(
                entry.claim().connection,
                entry.claim().layer,
                command.kind(),
                command.id(),
                command.detailsInWords(),
                command.size(),
                command.status().isEmpty() ? null : command.status(),
                command.hasFailed(),
                command.frame(),
                command.transferFrames(),
                Objects.requireNonNull(command.completion()).frame,
                command.capsule.startTime - captureStart,
                timing.total() / 1000.0,
                Timing.micros((double) timing.waiting(), (double) timing.transfer(), (double) timing.recovery()));
    }
}
