package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.Access;
import io.roce4j.transport.Counter;
import io.roce4j.transport.QpState;
import io.roce4j.transport.internal.WireOperands;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.memory.Grant;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import org.jspecify.annotations.Nullable;

/** The responder of a reliable connection. */
final class RcResponder implements Responder {
    private final QpContext qp;
    private final MessageAssembler messages;
    private final ReplyQueue replies;
    private int expectedPsn;
    /** The newest packet executed that was not a READ: what the ACK of a duplicate names. */
    private int executedPsn;

    private int msn;
    private boolean nakOutstanding;

    RcResponder(QpContext qp) {
        this.qp = qp;
        messages = new MessageAssembler(qp, this::onWritesLost);
        replies = new ReplyQueue(qp, refusal -> {
            messages.fail(refusal);
            refusal.end(qp);
        });
    }

    @Override
    public void expect(int psn) {
        expectedPsn = psn;
        executedPsn = Psn.add(psn, -1);
    }

    @Override
    public int expectedPsn() {
        return expectedPsn;
    }

    @Override
    public void resume() {
        qp.engine.schedule(replies);
    }

    @Override
    public ReceiveQueue.@Nullable Receive stop() {
        replies.stop();
        return messages.abandon();
    }

    @Override
    public void onRequest(PacketView packet, Arrival arrival) {
        int ahead = Psn.distance(expectedPsn, packet.psn());
        // A READ should see memory as it was before later requests, and a prompt answer frees its place.
        if (ahead == 0 && (packet.opcode().kind() != Kind.READ || !replies.hasRoom())) {
            replies.sendReplies();
        }
        if (replies.isFailing() || qp.state == QpState.ERR) {
            return;
        }
        if (ahead == 0) {
            onExpected(packet, arrival);
        } else if (ahead < 0) {
            onDuplicate(packet);
        } else {
            qp.count(Counter.OUT_OF_SEQUENCE_REQUESTS);
            if (!nakOutstanding) {
                nakOutstanding = true;
                replies.acknowledge(Syndrome.NAK_SEQUENCE, expectedPsn, msn);
            }
        }
    }

    private void onExpected(PacketView packet, Arrival arrival) {
        Kind kind = packet.opcode().kind();
        Refusal refusal = kind == Kind.SEND || kind == Kind.WRITE ? place(packet, arrival) : answer(packet);
        nakOutstanding = refusal != null;
        if (refusal == Refusal.NO_RECEIVE) {
            qp.count(refusal.counter);
            qp.count(Counter.RNR_NAKS_SENT);
            replies.acknowledge(Syndrome.rnrNak(qp.minRnrTimer), packet.psn(), msn);
        } else if (refusal != null) {
            replies.fail(refusal, packet.psn(), msn);
        }
    }

    private @Nullable Refusal place(PacketView packet, Arrival arrival) {
        Refusal refusal = messages.accept(packet, arrival);
        // In ERR the completion found no room, and the message must not be acknowledged.
        if (refusal != null || qp.state == QpState.ERR) {
            return refusal;
        }
        executedPsn = packet.psn();
        expectedPsn = Psn.add(executedPsn, 1);
        if (packet.opcode().position().ends()) {
            msn = Psn.add(msn, 1);
        }
        if (packet.ackRequest() || replies.hasNak()) {
            replies.acknowledge(Syndrome.ACK, executedPsn, msn);
        }
        return null;
    }

    private void onWritesLost(RuntimeException cause, int count) {
        replies.fail(Refusal.ofMemory(qp, cause), Psn.add(expectedPsn, -count), Psn.add(msn, -count));
    }

    private @Nullable Refusal answer(PacketView packet) {
        Kind kind = packet.opcode().kind();
        if (!kind.needsOwnResponse()) {
            return Refusal.UNKNOWN_OPCODE;
        }
        if (messages.isInsideMessage()) {
            return Refusal.OPCODE_ORDER;
        }
        if (!replies.hasRoom()) {
            return Refusal.READ_DEPTH;
        }
        if (!Refusal.hasLegalSize(packet, qp.mtu)) {
            return Refusal.PACKET_LENGTH;
        }
        try {
            return switch (kind) {
                case READ -> read(packet);
                case FLUSH -> flush(packet);
                default -> atomic(packet);
            };
        } catch (RuntimeException e) {
            return Refusal.ofMemory(qp, e);
        }
    }

    private @Nullable Refusal read(PacketView packet) {
        Refusal refusal = checkRead(packet);
        if (refusal == null) {
            Reply reply = accept(packet, Mtu.packets(packet.dmaLength(), qp.mtu));
            reply.rkey = packet.remoteKey();
            reply.address = packet.virtualAddress();
            reply.length = packet.dmaLength();
            reply.aim(reply.psn, reply.address, reply.length);
        }
        return refusal;
    }

    private @Nullable Refusal checkRead(PacketView packet) {
        if (!qp.access.contains(Access.REMOTE_READ)) {
            return Refusal.OPERATION_NOT_ENABLED;
        }
        // C9-88: an empty READ needs no valid key.
        return packet.dmaLength() == 0 || grant(packet, packet.dmaLength(), Access.REMOTE_READ) != null
                ? null
                : Refusal.ofKey(qp, packet.remoteKey(), Access.REMOTE_READ);
    }

    private @Nullable Refusal atomic(PacketView packet) {
        boolean write = packet.opcode().kind() == Kind.ATOMIC_WRITE;
        Access right = write ? Access.REMOTE_WRITE : Access.REMOTE_ATOMIC;
        if (!qp.access.contains(right)) {
            return Refusal.OPERATION_NOT_ENABLED;
        }
        if (write && packet.dmaLength() != Long.BYTES) {
            return Refusal.PACKET_LENGTH;
        }
        Grant grant = grant(packet, Long.BYTES, right);
        if (grant == null) {
            return Refusal.ofKey(qp, packet.remoteKey(), right);
        }
        if (packet.virtualAddress() % Long.BYTES != 0) {
            return Refusal.MISALIGNED_ATOMIC;
        }
        long offset = grant.offsetOf(packet.virtualAddress());
        long original = grant.memory().getLong(offset);
        if (write) {
            long bigEndian = packet.buffer().getLong(packet.payloadOffset());
            grant.memory().putLong(offset, WireOperands.swapForAtomicWrite(bigEndian));
        } else if (packet.opcode().operation() == Operation.FETCH_ADD) {
            grant.memory().putLong(offset, original + packet.swapOrAdd());
        } else if (original == packet.compare()) {
            grant.memory().putLong(offset, packet.swapOrAdd());
        }
        accept(packet, 1).original = original;
        return null;
    }

    private @Nullable Refusal flush(PacketView packet) {
        int placement = packet.flushPlacement();
        boolean global = (placement & WireOperands.FLUSH_GLOBAL) != 0;
        boolean persistent = (placement & WireOperands.FLUSH_PERSISTENT) != 0;
        boolean whole = packet.flushSelectivity() == WireOperands.FLUSH_WHOLE_REGION;
        if (placement == 0
                || placement > (WireOperands.FLUSH_GLOBAL | WireOperands.FLUSH_PERSISTENT)
                || packet.flushSelectivity() > WireOperands.FLUSH_WHOLE_REGION) {
            return Refusal.FLUSH_TYPE;
        }
        if ((global && !qp.access.contains(Access.FLUSH_GLOBAL))
                || (persistent && !qp.access.contains(Access.FLUSH_PERSISTENT))) {
            return Refusal.OPERATION_NOT_ENABLED;
        }
        long length = whole ? 0 : packet.dmaLength();
        Access right = persistent ? Access.FLUSH_PERSISTENT : Access.FLUSH_GLOBAL;
        Grant grant = grant(packet, length, right);
        if (grant == null) {
            return Refusal.ofKey(qp, packet.remoteKey(), right);
        }
        if (global && !grant.access().contains(Access.FLUSH_GLOBAL)) {
            return Refusal.KEY_RIGHTS;
        }
        if (persistent) {
            grant.memory()
                    .force(
                            whole ? 0 : grant.offsetOf(packet.virtualAddress()),
                            whole ? grant.memory().length() : length);
        }

        accept(packet, 1);
        return null;
    }

    private Reply accept(PacketView packet, int psns) {
        Kind kind = packet.opcode().kind();
        executedPsn = kind == Kind.READ ? executedPsn : packet.psn();
        expectedPsn = Psn.add(packet.psn(), psns);
        msn = Psn.add(msn, 1);
        return replies.add(kind, packet.psn(), msn);
    }

    private void onDuplicate(PacketView packet) {
        qp.count(Counter.DUPLICATE_REQUESTS);
        Kind kind = packet.opcode().kind();
        if (kind == Kind.SEND || kind == Kind.WRITE) {
            // C9-105. A NAK that has yet to leave acknowledges as much.
            if (!replies.hasNak()) {
                replies.acknowledge(Syndrome.ACK, executedPsn, msn);
            }
            return;
        }
        Reply reply = replies.find(packet);
        if (reply == null) {
            return;
        }
        Refusal refusal = kind == Kind.READ ? checkRead(packet) : null;
        if (refusal == null) {
            replies.repeat(reply, packet.psn(), packet.virtualAddress(), kind == Kind.READ ? packet.dmaLength() : 0);
        } else {
            replies.fail(refusal, packet.psn(), msn);
        }
    }

    private @Nullable Grant grant(PacketView packet, long length, Access right) {
        return qp.keys.remote(qp.owner, packet.remoteKey(), packet.virtualAddress(), length, right);
    }
}
