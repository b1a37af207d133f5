package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one R_Key was seen to do at one responder. A key covers one range, so the span of its uses lies within that. */
final class KeyHistory {
    private static final int KINDS = Kind.RESYNC.ordinal();

    /** What it did for one kind of operation. */
    private static final class Use {
        private long start;
        private long last;
        private long count;
        private long frame;

        void add(long from, long to, long times, long lastFrame) {
            start = count == 0 ? from : lower(from, start);
            last = higher(to, last);
            count += times;
            frame = Math.max(frame, lastFrame);
        }
    }

    private final Address responder;
    private final int key;
    private final @Nullable Use[] uses = new Use[KINDS];
    private long lastWorkedFrame;
    private long invalidatedFrame;

    KeyHistory(Address responder, int key) {
        this.responder = responder;
        this.key = key;
    }

    Address responder() {
        return responder;
    }

    int key() {
        return key;
    }

    /** 0 if it never was. */
    long invalidatedFrame() {
        return invalidatedFrame;
    }

    void worked(Kind kind, long from, long to, long times, long frame) {
        use(kind.ordinal()).add(from, to, times, frame);
        lastWorkedFrame = Math.max(lastWorkedFrame, frame);
    }

    static long lower(long address, long other) {
        return Math.min(address + Long.MIN_VALUE, other + Long.MIN_VALUE) - Long.MIN_VALUE;
    }

    static long higher(long address, long other) {
        return Math.max(address + Long.MIN_VALUE, other + Long.MIN_VALUE) - Long.MIN_VALUE;
    }

    void invalidate(long frame) {
        invalidatedFrame = Math.max(invalidatedFrame, frame);
    }

    /** 0 if it never did. */
    long lastWorkedFrame() {
        return lastWorkedFrame;
    }

    /** The frame in which the key last worked for a kind of operation, or 0. */
    long frameOf(Kind kind) {
        Use use = uses[kind.ordinal()];
        return use == null ? 0 : use.frame;
    }

    /** Whether the request lies within what the key has worked for, with any operation. */
    boolean covers(Message request) {
        Use span = span();
        return Long.compareUnsigned(request.address(), span.start) >= 0
                && Long.compareUnsigned(request.address(), span.last) <= 0
                && Long.compareUnsigned(request.dmaLength() - 1, span.last - request.address()) <= 0;
    }

    String describeSpan() {
        Use span = span();
        return Words.address(span.start) + " to " + Words.address(span.last + 1);
    }

    List<Report.KeyUse> describeUses() {
        List<Report.KeyUse> described = new ArrayList<>();
        for (int kind = 0; kind < KINDS; kind++) {
            Use use = uses[kind];
            if (use != null && use.count > 0) {
                described.add(new Report.KeyUse(
                        Phrases.nameOf(Kind.values()[kind]),
                        Words.address(use.start),
                        Words.address(use.last + 1),
                        use.count,
                        use.frame));
            }
        }
        return described;
    }

    private Use use(int kind) {
        Use use = uses[kind];
        if (use == null) {
            use = new Use();
            uses[kind] = use;
        }
        return use;
    }

    private Use span() {
        Use span = new Use();
        for (Use use : uses) {
            if (use != null && use.count > 0) {
                span.add(use.start, use.last, use.count, use.frame);
            }
        }
        return span;
    }
}
