package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Latencies;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The sums of one queue, by kind of command. */
final class QueueTotals {
    private static final int MOST_KINDS = 100;

    private static final class OfKind {
        final Latencies latencies = new Latencies();
        long succeeded;
        long declined;
        long failed;
        long unfinished;
        long bytes;
        long allSizes;
        long minSize = Long.MAX_VALUE;
        long maxSize;
        long timed;
        double waiting;
        double transfer;
        double recovery;

        CommandReport.Kind close(String kind) {
            long meanSize = allSizes / (succeeded + declined + failed + unfinished);
            CommandReport.Split mean =
                    timed == 0 ? null : Timing.micros(waiting / timed, transfer / timed, recovery / timed);
            return new CommandReport.Kind(
                    kind,
                    succeeded,
                    declined,
                    failed,
                    unfinished,
                    bytes,
                    minSize,
                    meanSize,
                    maxSize,
                    latencies.close(),
                    mean);
        }
    }

    private final Allowance allowance;
    private final Map<String, OfKind> kinds = new HashMap<>();
    private long slowest;
    private boolean leftOut;

    QueueTotals(Allowance allowance) {
        this.allowance = allowance;
    }

    /** Rules go by the slowest of all commands, also of those that a narrowed report does not show. */
    void add(TrackedCommand command, @Nullable Timing timing, boolean shown) {
        slowest = timing == null ? slowest : Math.max(slowest, timing.total());
        if (!shown) {
            leftOut = true;
            return;
        }
        String kind = kinds.size() < MOST_KINDS || kinds.containsKey(command.kind()) ? command.kind() : "other";
        OfKind sums = kinds.computeIfAbsent(kind, unused -> new OfKind());
        if (command.completion() == null) {
            sums.unfinished++;
        } else if (command.hasFailed()) {
            sums.failed++;
        } else if (!command.status().isEmpty()) {
            sums.declined++;
        } else {
            sums.succeeded++;
            sums.bytes += command.size();
        }
        sums.allSizes += command.size();
        sums.minSize = Math.min(sums.minSize, command.size());
        sums.maxSize = Math.max(sums.maxSize, command.size());
        if (timing != null) {
            sums.timed++;
            sums.latencies.add(timing.total(), allowance);
            sums.waiting += (double) timing.waiting();
            sums.transfer += (double) timing.transfer();
            sums.recovery += (double) timing.recovery();
        }
    }

    boolean isNarrowedAway() {
        return leftOut && kinds.isEmpty();
    }

    long slowest() {
        return slowest;
    }

    long timed() {
        return kinds.values().stream().mapToLong(sums -> sums.timed).sum();
    }

    List<CommandReport.Kind> kinds() {
        return kinds.entrySet().stream()
                .map(entry -> entry.getValue().close(entry.getKey()))
                .sorted(Comparator.comparingLong((CommandReport.Kind kind) -> -kind.count())
                        .thenComparing(CommandReport.Kind::kind))
                .toList();
    }

    CommandReport.Split split() {
        return Timing.micros(
                kinds.values().stream().mapToDouble(sums -> sums.waiting).sum(),
                kinds.values().stream().mapToDouble(sums -> sums.transfer).sum(),
                kinds.values().stream().mapToDouble(sums -> sums.recovery).sum());
    }
}
