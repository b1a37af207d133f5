package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sums up the operations that one side requested, and lists them if the user asked for that. */
final class OperationLog {
    static final long UNKNOWN_LATENCY = -1;

    private final Flow flow;
    private final Shared shared;
    private final @Nullable OperationTotals[] byKind = new OperationTotals[Kind.RESYNC.ordinal() + 1];

    @Nullable
    KeyHistory lastKey;

    OperationLog(Flow flow, Shared shared) {
        this.flow = flow;
        this.shared = shared;
    }

    static String nameOf(Kind kind) {
        return kind == Kind.ATOMIC ? "atomic" : kind.isRequest() ? kind.name().replace('_', ' ') : "request";
    }

    void completed(SentPacket last, long latency) {
        totalsOf(last.kind()).completed(last, last.size(), latency);
        list(last, "ok", OperationTotals.isTimed(last, latency) ? latency : UNKNOWN_LATENCY);
        if (last.usesKey()) {
            if (lastKey == null || lastKey.key != last.remoteKey) {
                lastKey = shared.keys.history(flow.route, last.remoteKey);
            }
            lastKey.use(last.kind()).worked(last);
        } else if (last.opcode().has(Header.IETH) && last.isTrusted()) {
            shared.keys.history(flow.route, last.word).invalidatedFrame = last.frame;
        }
    }

    /** An operation of UC or UD, which gets no reply. */
    void sent(Headers last, long firstFrame, long size) {
        totalsOf(last.kind()).completed(size);
        list(
                firstFrame,
                last.kind(),
                last instanceof SentPacket sent ? sent.messagePosition : last.psn,
                size,
                "sent",
                UNKNOWN_LATENCY);
    }

    void failed(SentPacket last, String result) {
        if (last.countedAsCompleted) {
            // The capture saw its reply, but the requester never did.
            shared.operations.removeIf(
                    listed -> listed.frame() == last.messageFrame && listed.psn() == (last.messagePosition & Psn.MASK));
        }
        totalsOf(last.kind()).failed(last);
        list(last, result, UNKNOWN_LATENCY);
    }

    void unfinished(SentPacket last) {
        totalsOf(last.kind()).unfinished(last.size());
        list(last, "unfinished", UNKNOWN_LATENCY);
    }

    @Nullable
    OperationTotals totalsSoFar(Kind kind) {
        return byKind[kind.ordinal()];
    }

    private OperationTotals totalsOf(Kind kind) {
        int index = Math.min(kind.ordinal(), byKind.length - 1);
        OperationTotals totals = byKind[index];
        if (totals == null) {
            totals = new OperationTotals(shared);
            byKind[index] = totals;
        }
        return totals;
    }

    private void list(SentPacket last, String result, long latency) {
        list(last.messageFrame, last.kind(), last.messagePosition, last.size(), result, latency);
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
            OperationTotals totals = byKind[i];
            if (totals != null) {
                result.add(totals.close(i == byKind.length - 1 ? "other" : nameOf(Kind.values()[i])));
            }
        }
        return List.copyOf(result);
    }
}
