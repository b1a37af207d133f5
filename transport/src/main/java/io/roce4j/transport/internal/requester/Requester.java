package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.memory.Window;
import io.roce4j.transport.internal.queue.QpContext;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Works through the send queue of one queue pair. A new one is made each time the queue pair is reset. */
public abstract sealed class Requester permits RcRequester, UnreliableRequester {
    final QpContext qp;
    final SendQueue queue;
    final RequestWriter writer;
    /** The position of the first request that has not been started. */
    long unstarted;
    /** The PSN that the next request to start gets, counted on without wrapping. */
    long nextFreeSequence;

    private boolean notifyDrained;

    Requester(QpContext qp) {
        this.qp = qp;
        queue = new SendQueue(qp);
        writer = new RequestWriter(qp);
    }

    /** Returns a requester for the type of {@code qp}. */
    public static Requester create(QpContext qp, PeerWindows windows) {
        return qp.transport == Transport.RC ? new RcRequester(qp, windows) : new UnreliableRequester(qp);
    }

    /** Sets the PSN of the first request. */
    public void begin(int psn) {
        nextFreeSequence = psn;
    }

    /** Returns the PSN that the next request to start gets. */
    public final int nextPsn() {
        return (int) nextFreeSequence & Psn.MASK;
    }

    /** Checks and posts one request, whose completion goes to {@code listener} if there is one. */
    public final void post(SendRequest request, boolean bindByVerb, @Nullable Consumer<Completion> listener) {
        requirePostable(1);
        WorkRequest loaded = queue.spare().load(qp, request, bindByVerb);
        checkDepth(loaded);
        loaded.listener = listener;
        boolean idle = queue.isEmpty();
        queue.add(loaded);
        ring(idle || loaded.isLocal());
    }

    /** Posts all of {@code requests}, or none. */
    public final void post(List<WorkRequest> requests) {
        requirePostable(requests.size());
        requests.forEach(this::checkDepth);
        requests.forEach(queue::add);
        ring(true);
    }

    /** Asks the peer for a sign of life, unless a request is doing so already. */
    public final void keepAlive() {
        if (qp.state == QpState.RTS && queue.isEmpty()) {
            queue.addKeepAlive();
            ring(true);
        }
    }

    /** Has {@link AsyncEvent.Type#SQ_DRAINED} raised when no started request is left, or stops that. */
    public final void notifyDrained(boolean wanted) {
        notifyDrained = wanted;
        checkDrained();
    }

    /** Completes every request as flushed. */
    public final void flush() {
        halt();
        unstarted = queue.tail();
        queue.flush();
    }

    /** Drops every request without a completion. */
    public final void discard() {
        halt();
        queue.discard();
    }

    /** Asks for a turn on the link, if there is anything to send. */
    public abstract void resume();

    /** Takes notice of a new path. */
    public void pathChanged() {}

    /** Handles a response whose headers are all there. */
    public void onResponse(PacketView packet, ByteBuffer bytes) {}

    /** Stops all sending and waiting. */
    abstract void halt();

    /** Starts the next request: runs a local one, or gives it its PSNs. A local fault is left in its failure field. */
    final void start(WorkRequest request) {
        unstarted++;
        request.firstSequence = nextFreeSequence;
        if (request.operands instanceof SendRequest.Operands.Bind bind) {
            boolean bound = ((Window) bind.window()).bind(qp.owner, bind.key(), bind.binding());
            request.failure = bound ? null : CompletionStatus.WINDOW_BIND_ERROR;
        } else if (request.opcode == SendOpcode.LOCAL_INVALIDATE) {
            boolean freed = qp.keys.invalidate(qp.owner, request.extraValue, true);
            request.failure = freed ? null : CompletionStatus.LOCAL_QP_OPERATION_ERROR;
        } else if (request.buffers.isValid(request.fillsBuffers())) {
            request.packets = Mtu.packets(request.length, qp.mtu);
            nextFreeSequence += request.packets;
        } else {
            request.failure = CompletionStatus.LOCAL_PROTECTION_ERROR;
        }
    }

    /** Tells whether the queue pair is in SQD, and a request that it had started is unfinished. */
    public final boolean isDraining() {
        return qp.state == QpState.SQD && queue.head() != unstarted;
    }

    /** Tells what the oldest request waits for. */
    public Host.Wait waitsFor() {
        return queue.isEmpty() ? Host.Wait.NOTHING : Host.Wait.ITS_TURN;
    }

    final void checkDrained() {
        if (notifyDrained && qp.state == QpState.SQD && !isDraining()) {
            notifyDrained = false;
            qp.engine.raise(AsyncEvent.Type.SQ_DRAINED, qp.owner);
        }
    }

    private void ring(boolean atOnce) {
        if (qp.state == QpState.ERR || qp.state == QpState.SQE) {
            flush();
            return;
        }
        resume();
        // Behind unfinished requests a short wait costs little, and lets many packets share a system call.
        if (atOnce || !qp.engine.driver.turnIsNear()) {
            qp.engine.hurry();
        }
    }

    private void requirePostable(int count) {
        if (qp.state.compareTo(QpState.RTS) < 0) {
            throw new VerbsException(
                    VerbsException.Reason.INVALID_STATE,
                    "a send request cannot be posted in " + qp.state + ": the queue pair must reach RTS first");
        }
        queue.requireRoom(count);
    }

    private void checkDepth(WorkRequest request) {
        if (qp.readDepth == 0 && request.needsOwnResponse() && qp.state == QpState.RTS) {
            throw new VerbsException(VerbsException.Reason.UNSUPPORTED, request.opcode + " needs a READ depth above 0");
        }
    }
}
