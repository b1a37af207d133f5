package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.sequence.Latencies;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sums up the operations that one side requested, and lists them if the user asked for that. */
final class Operations extends Subscriber {
    /** Longer than this is a broken clock, and would only stretch the histogram. */
    private static final long LONGEST_LATENCY = 86_400_000_000_000L;

    private static final FlowState<@Nullable Totals[]> BY_KIND =
            new FlowState<>(() -> new Totals[Kind.RESYNC.ordinal()]);

    private static final FlowState<LatencySplit> SPLIT = new FlowState<>(LatencySplit::new);

    private static final class Totals {
        private final Latencies latencies = new Latencies();
        private long completed;
        private long failed;
        private long unfinished;
        private long completedBytes;
        private boolean hasKnownSize;
        private long sizes;
        private long sizeSum;
        private long minSize;
        private long maxSize;

        /** The packets seen of a message stand in for its size only until one size is known. */
        void addSize(long size, boolean known) {
            if (hasKnownSize && !known) {
                return;
            }
            if (sizes == 0 || hasKnownSize != known) {
                hasKnownSize = known;
                sizes = 0;
                sizeSum = 0;
                minSize = size;
                maxSize = size;
            }
            sizes++;
            sizeSum += size;
            minSize = Math.min(minSize, size);
            maxSize = Math.max(maxSize, size);
        }
    }

    @Override
    void onRetired(Side side, Message message) {
        SPLIT.of(side)
                .add(
                        message,
                        message.kind() == Kind.READ ? side.sequencer().mtu().likely() : 0,
                        side.connection());
        Totals totals = totalsOf(side, message.kind());
        long size = message.size();
        totals.addSize(size, message.isSizeKnown());
        Message.Outcome outcome = message.outcome();
        long end = message.last() + (outcome == Message.Outcome.COMPLETED ? 0 : message.span(Mtu.MIN) - 1);
        if (end >= side.givenUpAt() && (message.first() <= side.givenUpAt() || outcome == Message.Outcome.OPEN)) {
            totals.failed++;
            list(side, message, message.first() <= side.givenUpAt() ? side.givenUpAs() : "flushed", -1);
        } else if (outcome == Message.Outcome.COMPLETED || outcome == Message.Outcome.SENT) {
            boolean timed = message.isStartKnown() && message.latency() >= 0 && message.latency() < LONGEST_LATENCY;
            totals.completed++;
            totals.completedBytes += size;
            if (timed) {
                totals.latencies.add(message.latency(), side.allowance());
            }
            list(side, message, outcome == Message.Outcome.SENT ? "sent" : "ok", timed ? message.latency() : -1);
        } else if (outcome == Message.Outcome.OPEN) {
            totals.unfinished++;
            list(side, message, "unfinished", -1);
        } else {
            totals.failed++;
            list(
                    side,
                    message,
                    outcome == Message.Outcome.FLUSHED
                            ? "flushed"
                            : FatalNakRules.ruleOf(message.refusal()).id(),
                    -1);
        }
    }

    static LatencySplit splitOf(Side side) {
        return Objects.requireNonNullElse(SPLIT.ifAny(side), LatencySplit.NONE);
    }

    static List<Connection.Operations> of(Side side) {
        @Nullable Totals[] byKind = BY_KIND.ifAny(side);
        List<Connection.Operations> result = new ArrayList<>();
        for (int i = 0; byKind != null && i < byKind.length; i++) {
            Totals totals = byKind[i];
            if (totals != null) {
                result.add(new Connection.Operations(
                        Phrases.nameOf(Kind.values()[i]),
                        totals.completed,
                        totals.failed,
                        totals.unfinished,
                        totals.completedBytes,
                        totals.minSize,
                        totals.sizeSum / totals.sizes,
                        totals.maxSize,
                        totals.latencies.close()));
            }
        }
        return List.copyOf(result);
    }

    private static Totals totalsOf(Side side, Kind kind) {
        @Nullable Totals[] byKind = BY_KIND.of(side);
        Totals totals = byKind[kind.ordinal()];
        if (totals == null) {
            totals = new Totals();
            byKind[kind.ordinal()] = totals;
        }
        return totals;
    }

    private static void list(Side side, Message message, String result, long latency) {
        if (side.tallies().settings().listOperations
                && !side.flow().isManagement()
                && side.tallies().countOperation(message.frame())) {
            side.tallies()
                    .list(new OperationRecord(
                            message.frame(),
                            side.connection(),
                            side.flow().source().toString().intern(),
                            Phrases.nameOf(message.kind()).intern(),
                            message.psn(),
                            message.size(),
                            result,
                            latency < 0 ? null : latency / 1000.0));
        }
    }
}
