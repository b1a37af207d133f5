package io.roce4j.transport.internal.requester;

import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.memory.Window;
import io.roce4j.transport.internal.queue.QpContext;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A ring of the requests that have not completed, by ever-growing position. It grows with use, up to its depth. */
final class SendQueue {
    private final QpContext qp;
    private @Nullable WorkRequest[] slots = new WorkRequest[4];
    private long head;
    private long tail;

    /** The position of the last keep-alive, which takes none of the application's depth. */
    private long keepAlive = -1;

    SendQueue(QpContext qp) {
        this.qp = qp;
    }

    /** The position of the oldest request. */
    long head() {
        return head;
    }

    /** The position that the next request gets. */
    long tail() {
        return tail;
    }

    boolean isEmpty() {
        return head == tail;
    }

    WorkRequest at(long position) {
        return Objects.requireNonNull(slots[index(position)]);
    }

    void requireRoom(int count) {
        long held = tail - head - (keepAlive == head ? 1 : 0);
        if (held + count > qp.config.sendDepth()) {
            throw new VerbsException(
                    VerbsException.Reason.FULL,
                    "the send queue has no room for " + count + " more: it holds " + held + " of "
                            + qp.config.sendDepth() + " requests");
        }
    }

    /** Returns an object that is not in the queue, to be loaded and added. */
    WorkRequest spare() {
        WorkRequest spare = tail - head < slots.length ? slots[index(tail)] : null;
        return spare != null ? spare : new WorkRequest(qp);
    }

    void add(WorkRequest request) {
        if (tail - head == slots.length) {
            @Nullable WorkRequest[] larger = new WorkRequest[2 * slots.length];
            for (long position = head; position < tail; position++) {
                larger[(int) position & (larger.length - 1)] = at(position);
            }
            slots = larger;
        }
        slots[index(tail++)] = request;
        if (request.operands instanceof SendRequest.Operands.Bind bind) {
            ((Window) bind.window()).bindQueued(bind.key());
        }
    }

    void addKeepAlive() {
        keepAlive = tail;
        add(WorkRequest.keepAlive(qp));
    }

    /** Removes the oldest request, and reports it if it failed or is signalled. */
    void complete(CompletionStatus status) {
        WorkRequest request = remove();
        boolean success = status == CompletionStatus.SUCCESS;
        Consumer<Completion> listener = request.listener;
        request.listener = null;
        if (request.signaled || !success || listener != null) {
            qp.completeSend(request.id, status, request.opcode.completion(), success ? request.length : 0, listener);
        }
    }

    void flush() {
        while (!isEmpty()) {
            complete(CompletionStatus.FLUSHED);
        }
    }

    void discard() {
        while (!isEmpty()) {
            if (at(head).listener == null) {
                remove();
            } else {
                complete(CompletionStatus.FLUSHED);
            }
        }
    }

    private WorkRequest remove() {
        WorkRequest request = at(head++);
        if (request.operands instanceof SendRequest.Operands.Bind bind) {
            ((Window) bind.window()).bindEnded();
        }
        return request;
    }

    private int index(long position) {
        return (int) position & (slots.length - 1);
    }
}
