package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one R_Key was seen to do at one responder. A key covers one range, so the span of its uses lies within that. */
final class KeyHistory {
    /** What it did for one kind of operation. */
    static final class Use {
        private long start;
        private long last;
        private long count;
        private long frame;

        void worked(SentPacket request) {
            widen(request.address, request.address + request.dmaLength - 1);
            frame = Math.max(frame, request.messageFrame);
        }

        private boolean covers(SentPacket request) {
            return Long.compareUnsigned(request.address, start) >= 0
                    && Long.compareUnsigned(request.address, last) <= 0
                    && Long.compareUnsigned(request.dmaLength - 1, last - request.address) <= 0;
        }

        private void widen(long from, long to) {
            start = count == 0 || Long.compareUnsigned(from, start) < 0 ? from : start;
            last = count == 0 || Long.compareUnsigned(to, last) > 0 ? to : last;
            count++;
        }
    }

    final String responder;
    final int key;
    long invalidatedFrame;
    long firstRefusedFrame;

    /** Another key with the same index. */
    @Nullable
    KeyHistory sibling;

    private final @Nullable Use[] uses = new Use[Kind.RESYNC.ordinal()];

    KeyHistory(String responder, int key) {
        this.responder = responder;
        this.key = key;
    }

    Use use(Kind kind) {
        Use use = useSoFar(kind);
        if (use == null) {
            use = new Use();
            uses[kind.ordinal()] = use;
        }
        return use;
    }

    @Nullable
    Use useSoFar(Kind kind) {
        return uses[kind.ordinal()];
    }

    /** 0 if it never did. */
    long lastWorkedFrame() {
        long latest = 0;
        for (Use use : uses) {
            latest = use == null ? latest : Math.max(latest, use.frame);
        }
        return latest;
    }

    /** The frame in which the key last worked for a kind of operation, or 0. */
    long frameOf(Kind kind) {
        Use use = uses[kind.ordinal()];
        return use == null ? 0 : use.frame;
    }

    /** Whether the request lies within what the key has worked for, with any operation. */
    boolean covers(SentPacket request) {
        return span().covers(request);
    }

    String describeSpan() {
        Use span = span();
        return Words.address(span.start) + " to " + Words.address(span.last + 1);
    }

    private Use span() {
        Use span = new Use();
        for (Use use : uses) {
            if (use != null) {
                span.widen(use.start, use.last);
            }
        }
        return span;
    }

    List<Report.KeyUse> describeUses() {
        List<Report.KeyUse> described = new ArrayList<>();
        for (Kind kind : Kind.values()) {
            Use use = kind.ordinal() < uses.length ? uses[kind.ordinal()] : null;
            if (use != null) {
                described.add(new Report.KeyUse(
                        OperationLog.nameOf(kind),
                        Words.address(use.start),
                        Words.address(use.last + 1),
                        use.count,
                        use.frame));
            }
        }
        return described;
    }
}
