package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Latencies;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.RetiredMessages;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sums up the operations that one side requested, and lists them if the user asked for that. */
final class Operations extends Subscriber {
    /** Longer than this is a broken clock, and would only stretch the histogram. */
    private static final long LONGEST_LATENCY = 86_400_000_000_000L;

    /** For a log of this many messages it pays to start a thread. */
    private static final int COUNTED_ELSEWHERE = 1 << 16;

    private static final List<String> KINDS =
            Stream.of(Kind.values()).map(Phrases::nameOf).toList();

    /** All that is counted of one side. Only whoever drains a log touches it. */
    static final class Sums {
        private final LatencySplit split = new LatencySplit();
        private final @Nullable Totals[] byKind = new Totals[Kind.RESYNC.ordinal()];

        /** Returns whether the message was timed. */
        boolean add(RetiredMessages<?> retired, int connection, Allowance allowance) {
            split.add(retired, retired.mtu(), connection);
            Totals totals = of(retired.kind());
            if (retired.isSizeKnown()) {
                totals.addSize(retired.size());
            }
            switch (retired.outcome()) {
                case COMPLETED, SENT -> {
                    totals.completed++;
                    totals.completedBytes += retired.size();
                    if (isTimed(retired.isStartKnown(), retired.latency())) {
                        totals.latencies.add(retired.latency(), allowance);
                        return true;
                    }
                }
                case OPEN -> totals.unfinished++;
                case REFUSED, FLUSHED -> totals.failed++;
            }
            return false;
        }

        private Totals of(Kind kind) {
            Totals totals = byKind[kind.ordinal()];
            if (totals == null) {
                totals = new Totals();
                byKind[kind.ordinal()] = totals;
            }
            return totals;
        }
    }

    private static final class Totals {
        private final Latencies latencies = new Latencies();
        private long completed;
        private long failed;
        private long unfinished;
        private long completedBytes;

        private long sizes;
        private long sizeSum;
        private long minSize;
        private long maxSize;

        void addSize(long size) {
            minSize = sizes == 0 ? size : minSize;
            sizes++;
            sizeSum += size;
            minSize = Math.min(minSize, size);
            maxSize = Math.max(maxSize, size);
        }
    }

    private RetiredMessages<Side> filling = new RetiredMessages<>(Operations::count);
    private RetiredMessages<Side> draining = new RetiredMessages<>(Operations::count);
    private CompletableFuture<?> drained = CompletableFuture.completedFuture(null);

    @Override
    void onRetired(Side side, Message message) {

        Settings settings = side.tallies().settings();
        if (!settings.window.meets(message.frame(), message.lastFrame())) {
            return;
        }
        Message.Outcome outcome = message.outcome();
        long givenUpAt = side.givenUpAt();
        boolean givenUp = givenUpAt != Long.MAX_VALUE
                && message.last() + (outcome == Message.Outcome.COMPLETED ? 0 : message.span(Mtu.MIN) - 1) >= givenUpAt
                && (message.first() <= givenUpAt || outcome == Message.Outcome.OPEN);
        if (filling.isFull()) {
            drain(filling.rows() >= COUNTED_ELSEWHERE);
        }
        int mtu = side.sequencer().mtu().likely();
        TimeRules.book(side, message, mtu);
        side.ticket = filling.add(side, side.ticket, message, givenUp ? Message.Outcome.FLUSHED : outcome, mtu);
        if (settings.listOperations || settings.eachOperation != null) {
            list(side, message, givenUp);
        }
    }

    @Override
    void onClosing(Side side) {
        drain(false);
    }

    private void drain(boolean elsewhere) {
        drained.join();
        RetiredMessages<Side> full = filling;
        if (elsewhere) {
            filling = draining;
            draining = full;
            drained = CompletableFuture.runAsync(full::drain, task -> new Thread(task, "roce-counter").start());
        } else {
            full.drain();
        }
    }

    private static void count(Side side, RetiredMessages<Side> retired) {
        Sums sums = side.sums;
        if (sums == null) {
            sums = new Sums();
            side.sums = sums;
        }
        sums.add(retired, side.connection(), side.allowance());
    }

    private static boolean isTimed(boolean startKnown, long latency) {
        return startKnown && latency >= 0 && latency < LONGEST_LATENCY;
    }

    static LatencySplit splitOf(Side side) {
        Sums sums = sumsOf(side);
        return sums == null ? LatencySplit.NONE : sums.split;
    }

    private static @Nullable Sums sumsOf(Side side) {
        return side.isSupposed() && side.recent != null ? side.recent.sums : side.sums;
    }

    static List<Connection.Operations> of(Side side) {
        Sums sums = sumsOf(side);
        @Nullable Totals[] byKind = sums == null ? null : sums.byKind;
        List<Connection.Operations> result = new ArrayList<>();
        for (int i = 0; byKind != null && i < byKind.length; i++) {
            Totals totals = byKind[i];
            if (totals != null) {
                result.add(new Connection.Operations(
                        KINDS.get(i),
                        totals.completed,
                        totals.failed,
                        totals.unfinished,
                        totals.completedBytes,
                        totals.sizes == 0 ? null : totals.minSize,
                        totals.sizes == 0 ? null : totals.sizeSum / totals.sizes,
                        totals.sizes == 0 ? null : totals.maxSize,
                        totals.latencies.close()));
            }
        }
        return List.copyOf(result);
    }

    private static void list(Side side, Message message, boolean givenUp) {
        if (side.flow().isManagement() || side.findings().isHidden()) {
            return;
        }
        Consumer<OperationRecord> each = side.tallies().settings().eachOperation;
        if (each != null) {
            each.accept(describe(side, message, givenUp));
        }
        if (side.tallies().settings().listOperations && side.tallies().countOperation(message.frame())) {
            side.tallies().list(describe(side, message, givenUp));
        }
    }

    private static OperationRecord describe(Side side, Message message, boolean givenUp) {
        String result = givenUp
                ? (message.first() <= side.givenUpAt() ? side.givenUpAs() : "flushed")
                : switch (message.outcome()) {
                    case COMPLETED -> "ok";
                    case SENT -> "sent";
                    case OPEN -> "unfinished";
                    case FLUSHED -> "flushed";
                    case REFUSED -> FatalNakRules.ruleOf(message.refusal()).id();
                };
        boolean timed = result.equals("ok") && isTimed(message.isStartKnown(), message.latency());
        return new OperationRecord(
                message.frame(),
                message.time(),
                side.connection(),
                side.flow().source().toString(),
                side.destination().toString(),
                side.flow().destinationQp(),
                KINDS.get(message.kind().ordinal()),
                message.psn(),
                message.size(),
                result,
                timed ? message.latency() / 1000.0 : null);
    }
}
