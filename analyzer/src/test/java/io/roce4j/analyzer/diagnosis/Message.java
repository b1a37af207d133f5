package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.Kind;

/** One work request, and what a view let through of it. PSNs count from the QP's first. */
final class Message {
    final Qp qp;
    final Kind kind;
    final int length;
    byte[] content;
    int key = 0x1234;
    Runnable onArrival = () -> {};
    Runnable onCompletion = () -> {};
    int first;

    /** It belongs to the main work, and not to the background. */
    boolean main = true;

    long postedNanos;
    /** When the reply that completed it passed the capture point, or 0. */
    long doneNanos;

    boolean resent;
    boolean delayed;
    boolean heldUp;
    int seenData;
    boolean seenRequest;
    boolean seenOwnReply;

    Message(Qp qp, Kind kind, int length) {
        this.qp = qp;
        this.kind = kind;
        this.length = length;
    }

    int packets() {
        return Math.max(1, (length + Setup.MTU - 1) / Setup.MTU);
    }

    int last() {
        return first + packets() - 1;
    }

    int remainingAt(int psn) {
        return length - (psn - first) * Setup.MTU;
    }

    Host dataSender() {
        return kind == Kind.READ ? qp.peer.host : qp.host;
    }

    Message then(Runnable arrival, Runnable completion) {
        onArrival = arrival;
        onCompletion = completion;
        return this;
    }
}
