package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpState;
import io.roce4j.transport.internal.engine.Outbox;
import io.roce4j.transport.internal.engine.Sender;
import io.roce4j.transport.internal.memory.Grant;
import io.roce4j.transport.internal.queue.QpContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that an RC responder sends, in PSN order: first the pending answers to READs and atomics, then one ACK or NAK. A
 * later ACK replaces one that has not left yet, which coalesces them.
 */
final class ReplyQueue extends Sender {
    private static final int NONE = -1;
    /** No window holds a longer READ back. If it ran far past a loss, it has overrun the requester or the path. */
    private static final long LONG_READ = 256 << 10;

    private final QpContext qp;
    private final Outbox outbox;
    private final Consumer<Refusal> onFailed;
    /** Oldest first. */
    private final List<Reply> remembered = new ArrayList<>();

    private int pendingReplies;
    private int syndrome = NONE;
    private int acknowledgedPsn;
    private int acknowledgedMsn;
    private int highestMsnSent;
    private @Nullable Refusal failure;

    /** Creates a queue that calls {@code onFailed} once a fatal NAK has left. */
    ReplyQueue(QpContext qp, Consumer<Refusal> onFailed) {
        this.qp = qp;
        this.onFailed = onFailed;
        outbox = qp.engine.outbox;
    }

    boolean isFailing() {
        return failure != null;
    }

    /** Queues an ACK, or a NAK that the connection survives. */
    void acknowledge(int newSyndrome, int psn, int msn) {
        syndrome = newSyndrome;
        acknowledgedPsn = psn;
        acknowledgedMsn = msn;
        qp.engine.schedule(this);
        if (newSyndrome != Syndrome.ACK) {
            qp.engine.hurry();
        }
    }

    boolean hasNak() {
        return syndrome != NONE && syndrome != Syndrome.ACK;
    }

    /** Ends the connection with a NAK, once the requests before {@code psn} are answered. */
    void fail(Refusal refusal, int psn, int msn) {
        // A WRITE before this request may fail first, and that NAK may still wait behind a READ.
        qp.engine.smallWrites.flush();
        if (qp.state == QpState.ERR || (failure != null && pendingReplies > 0)) {
            return;
        }
        qp.count(refusal.counter);
        failure = refusal;
        acknowledge(refusal.effect.syndrome, psn, msn);
        if (pendingReplies == 0) {
            sendAcknowledge();
        }
    }

    /** Tells whether another READ or atomic is within the depth. */
    boolean hasRoom() {
        int excess = remembered.size() - qp.responderReadDepth;
        return excess < 0 || (qp.responderReadDepth > 0 && remembered.get(excess).answered);
    }

    /** Queues the answer to a new request, which acknowledges all before it. The caller fills in the rest. */
    Reply add(Kind kind, int psn, int msn) {
        Reply reply = null;
        while (remembered.size() >= qp.responderReadDepth) {
            reply = remembered.remove(0);
            setPending(reply, false);
        }
        reply = reply == null ? new Reply() : reply;
        reply.kind = kind;
        reply.psn = psn;
        reply.msn = msn;
        reply.answered = false;
        reply.aim(psn, 0, 0);
        remembered.add(reply);
        setPending(reply, true);
        syndrome = NONE;
        return reply;
    }

    /** Returns the remembered reply that {@code duplicate} asks for, or null. */
    @Nullable
    Reply find(PacketView duplicate) {
        for (int i = remembered.size() - 1; i >= 0; i--) {
            if (remembered.get(i).isRepeatedBy(duplicate, qp.mtu)) {
                return remembered.get(i);
            }
        }
        return null;
    }

    /** Sends {@code reply} again, from {@code psn} on, with {@code length} bytes from {@code address}. */
    void repeat(Reply reply, int psn, long address, long length) {
        if (length > LONG_READ && Psn.distance(psn, reply.nextPsn) > BURST) {
            qp.pacer.onOverrun();
        }
        reply.aim(psn, address, length);
        // Its own MSN may be long past, and must not be taken for one that is ahead.
        reply.msn = reply.answered ? highestMsnSent : reply.msn;
        setPending(reply, true);
    }

    /** Sends a burst of the pending answers, and tells whether it stopped only because the burst was over. */
    boolean sendReplies() {
        if (pendingReplies == 0) {
            return false;
        }
        int allowed = qp.beginTurn(BURST);
        int budget = allowed;
        for (int i = 0; pendingReplies > 0 && budget > 0 && outbox.isWritable(); ) {
            Reply reply = remembered.get(i);
            if (reply.pending) {
                sendNext(reply);
                budget--;
            } else {
                i++;
            }
        }
        return pendingReplies > 0 && allowed > 0;
    }

    /** Sends the ACK that is due, unless it would pass an answer, and drops the rest. */
    void stop() {
        if (pendingReplies == 0 && failure == null) {
            sendAcknowledge();
        }
        discardReplies();
        syndrome = NONE;
    }

    @Override
    protected boolean transmit() {
        boolean more = sendReplies();
        if (pendingReplies == 0) {
            sendAcknowledge();
        }
        return more;
    }

    @Override
    protected void onFault(Throwable thrown) {
        qp.crash(thrown);
    }

    private void sendAcknowledge() {
        if (syndrome == NONE) {
            return;
        }
        qp.header(Operation.ACKNOWLEDGE, acknowledgedPsn)
                .aeth(syndrome == Syndrome.ACK ? credits() : syndrome, advanceMsn(acknowledgedMsn));
        outbox.send(qp.route());
        syndrome = NONE;
        if (failure != null) {
            onFailed.accept(failure);
        }
    }

    private void sendNext(Reply reply) {
        int payload = (int) Math.min(reply.remaining, qp.mtu);
        Grant grant = null;
        if (payload > 0) {
            grant = qp.keys.remote(qp.owner, reply.rkey, reply.nextAddress, reply.remaining, Access.REMOTE_READ);
            if (grant == null) {
                onRevoked(reply);
                return;
            }
        }
        boolean ends = payload == reply.remaining;
        Operation operation =
                reply.kind == Kind.ATOMIC ? Operation.ATOMIC_ACKNOWLEDGE : readResponse(reply.atStart, ends);
        qp.header(operation, reply.nextPsn)
                .aeth(credits(), advanceMsn(reply.msn))
                .atomicAckEth(reply.original);
        int index = outbox.begin(qp.route(), payload);
        if (grant != null) {
            try {
                qp.engine.staging.read(
                        grant.memory(),
                        grant.offsetOf(reply.nextAddress),
                        outbox.bytes(),
                        index,
                        payload,
                        reply.remaining - payload);
            } catch (RuntimeException e) {
                abort(reply, Refusal.ofMemory(qp, e));
                return;
            }
        }
        outbox.end(qp.route());
        qp.pacer.sent(payload);
        reply.atStart = false;
        reply.nextPsn = Psn.add(reply.nextPsn, 1);
        reply.nextAddress += payload;
        reply.remaining -= payload;
        if (ends) {
            reply.answered = true;
            setPending(reply, false);
        }
    }

    private void onRevoked(Reply reply) {
        if (reply.answered) {
            // The requester may have had all its data before it let the key go. If not, it will ask again.
            setPending(reply, false);
        } else {
            abort(reply, Refusal.ofKey(qp, reply.rkey, Access.REMOTE_READ));
        }
    }

    private void abort(Reply reply, Refusal refusal) {
        discardReplies();
        fail(refusal, reply.nextPsn, highestMsnSent);
    }

    private void discardReplies() {
        remembered.clear();
        pendingReplies = 0;
    }

    private void setPending(Reply reply, boolean pending) {
        if (reply.pending != pending) {
            reply.pending = pending;
            pendingReplies += pending ? 1 : -1;
        }
        if (pending) {
            qp.engine.schedule(this);
        }
    }

    /** Returns the MSN to send for {@code msn}: a repeated answer never takes it back. */
    private int advanceMsn(int msn) {
        if (Psn.distance(highestMsnSent, msn) > 0) {
            highestMsnSent = msn;
        }
        return highestMsnSent;
    }

    private int credits() {
        return qp.sharesReceives ? Syndrome.ACK : Syndrome.ack(qp.receives.size());
    }

    private static Operation readResponse(boolean starts, boolean ends) {
        return switch (Position.of(starts, ends)) {
            case FIRST -> Operation.READ_RESPONSE_FIRST;
            case MIDDLE -> Operation.READ_RESPONSE_MIDDLE;
            case LAST -> Operation.READ_RESPONSE_LAST;
            case ONLY -> Operation.READ_RESPONSE_ONLY;
        };
    }
}
