package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.sequence.Footprint;
import io.roce4j.analyzer.internal.sequence.Latencies;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Subscriber;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sums up the operations that one side requested, and lists them if the user asked for that. */
final class Operations implements Subscriber {
    /** Longer than this is a broken clock, and would only stretch the histogram. */
    private static final long LONGEST_LATENCY = 86_400_000_000_000L;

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

    private final Side side;
    private final boolean listed;
    private final @Nullable Totals[] byKind = new Totals[Kind.RESYNC.ordinal()];

    private LatencySplit split = LatencySplit.NONE;

    Operations(Side side) {
        this.side = side;
        listed = side.tallies().settings().listOperations;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void onRetired(Message message) {
        split = split == LatencySplit.NONE ? new LatencySplit() : split;
        split.add(message, message.kind() == Kind.READ ? side.sequencer().mtu().likely() : 0, side.connection());
        Totals totals = totalsOf(message.kind());
        long size = message.size();
        totals.addSize(size, message.isSizeKnown());
        Message.Outcome outcome = message.outcome();
        long end = message.last() + (outcome == Message.Outcome.COMPLETED ? 0 : message.span(Mtu.MIN) - 1);
        if (end >= side.givenUpAt() && (message.first() <= side.givenUpAt() || outcome == Message.Outcome.OPEN)) {
            totals.failed++;
            list(message, message.first() <= side.givenUpAt() ? side.givenUpAs() : "flushed", -1);
        } else if (outcome == Message.Outcome.COMPLETED || outcome == Message.Outcome.SENT) {
            boolean timed = message.isStartKnown() && message.latency() >= 0 && message.latency() < LONGEST_LATENCY;
            totals.completed++;
            totals.completedBytes += size;
            if (timed) {
                totals.latencies.add(message.latency(), side.allowance());
            }
            list(message, outcome == Message.Outcome.SENT ? "sent" : "ok", timed ? message.latency() : -1);
        } else if (outcome == Message.Outcome.OPEN) {
            totals.unfinished++;
            list(message, "unfinished", -1);
        } else {
            totals.failed++;
            list(
                    message,
                    outcome == Message.Outcome.FLUSHED
                            ? "flushed"
                            : FatalNakRules.ruleOf(message.refusal()).id(),
                    -1);
        }
    }

    LatencySplit split() {
        return split;
    }

    List<Connection.Operations> close() {
        List<Connection.Operations> result = new ArrayList<>();
        for (int i = 0; i < byKind.length; i++) {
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

    private Totals totalsOf(Kind kind) {
        Totals totals = byKind[kind.ordinal()];
        if (totals == null) {
            Footprint footprint = side.allowance().footprint();
            footprint.add(this);
            footprint.add(byKind);
            totals = footprint.add(new Totals());
            footprint.add(totals.latencies);
            byKind[kind.ordinal()] = totals;
        }
        return totals;
    }

    private void list(Message message, String result, long latency) {
        if (listed && !side.flow().isManagement()) {
            side.shard()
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
