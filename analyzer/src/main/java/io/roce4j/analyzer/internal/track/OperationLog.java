package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sums up the operations that one side requested, and lists them if the user asked for that. */
final class OperationLog {
    static final long UNKNOWN_LATENCY = -1;

    /** Longer than this is a broken clock, and would only stretch the histogram. */
    private static final long LONGEST_LATENCY = 86_400_000_000_000L;

    private static final class Totals {
        final Latencies latencies;
        long completed;
        long failed;
        long unfinished;
        long bytes;
        long allBytes;
        long minSize = Long.MAX_VALUE;
        long maxSize;

        Totals(Shared shared) {
            latencies = new Latencies(shared);
        }
    }

    private final Flow flow;
    private final Shared shared;
    private final @Nullable Totals[] byKind = new Totals[Kind.RESYNC.ordinal() + 1];

    OperationLog(Flow flow, Shared shared) {
        this.flow = flow;
        this.shared = shared;
    }

    static String nameOf(Kind kind) {
        return kind == Kind.ATOMIC ? "atomic" : kind.isRequest() ? kind.name().replace('_', ' ') : "request";
    }

    void completed(SentPacket last, long latency) {
        boolean timed = last.messageStartSeen && latency >= 0 && latency < LONGEST_LATENCY;
        Totals totals = record(last, "ok", timed ? latency : UNKNOWN_LATENCY);
        totals.completed++;
        totals.bytes += last.size();
        if (timed) {
            totals.latencies.add(latency);
        }
    }

    /** An operation of UC or UD, which gets no reply. */
    void sent(Headers last, long firstFrame, long size) {
        Totals totals = count(last.kind(), size);
        totals.completed++;
        totals.bytes += size;
        list(
                firstFrame,
                last.kind(),
                last instanceof SentPacket sent ? sent.messagePosition : last.psn,
                size,
                "sent",
                UNKNOWN_LATENCY);
    }

    void failed(SentPacket last, String result) {
        if (!last.countedAsCompleted) {
            record(last, result, UNKNOWN_LATENCY).failed++;
            return;
        }
        // The capture saw its reply, but the requester never did.
        Totals totals = totalsOf(last.kind());
        totals.completed--;
        totals.bytes -= last.size();
        totals.failed++;
        last.countedAsCompleted = false;
        if (shared.settings.listOperations) {
            shared.operations.removeIf(
                    listed -> listed.frame() == last.messageFrame && listed.psn() == (last.messagePosition & Psn.MASK));
            list(last.messageFrame, last.kind(), last.messagePosition, last.size(), result, UNKNOWN_LATENCY);
        }
    }

    void unfinished(SentPacket last) {
        record(last, "unfinished", UNKNOWN_LATENCY).unfinished++;
    }

    private Totals record(SentPacket last, String result, long latency) {
        list(last.messageFrame, last.kind(), last.messagePosition, last.size(), result, latency);
        return count(last.kind(), last.size());
    }

    private Totals count(Kind kind, long size) {
        Totals totals = totalsOf(kind);
        totals.allBytes += size;
        totals.minSize = Math.min(totals.minSize, size);
        totals.maxSize = Math.max(totals.maxSize, size);
        return totals;
    }

    private Totals totalsOf(Kind kind) {
        int index = Math.min(kind.ordinal(), byKind.length - 1);
        Totals totals = byKind[index];
        if (totals == null) {
            totals = new Totals(shared);
            byKind[index] = totals;
        }
        return totals;
    }

    private void list(long frame, Kind kind, long position, long size, String result, long latency) {
        if (!shared.settings.listOperations) {
            return;
        }
        if (shared.operations.size() >= Shared.MOST_LISTED_OPERATIONS) {
            shared.unlistedOperations++;
            return;
        }
        shared.operations.add(new OperationRecord(
                frame,
                flow.connection.id,
                flow.route.sourceText,
                nameOf(kind),
                (int) position & Psn.MASK,
                size,
                result,
                latency < 0 ? null : latency / 1000.0));
    }

    List<Connection.Operations> close() {
        List<Connection.Operations> result = new ArrayList<>();
        for (int i = 0; i < byKind.length; i++) {
            Totals totals = byKind[i];
            if (totals != null) {
                long count = totals.completed + totals.failed + totals.unfinished;
                String kind = i == byKind.length - 1 ? "other" : nameOf(Kind.values()[i]);
                result.add(new Connection.Operations(
                        kind,
                        totals.completed,
                        totals.failed,
                        totals.unfinished,
                        totals.bytes,
                        totals.minSize,
                        totals.allBytes / count,
                        totals.maxSize,
                        totals.latencies.close()));
            }
        }
        return List.copyOf(result);
    }
}
