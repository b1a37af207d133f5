package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Position;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.SendRequest.Operands;
import io.roce4j.transport.internal.WireOperands;
import io.roce4j.transport.internal.engine.Outbox;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.Loan;
import io.roce4j.transport.internal.queue.QpContext;

/** Turns a request into packets. */
final class RequestWriter {
    /** What {@link #write} returns if a local key, or the memory behind it, failed. */
    static final int BAD_BUFFER = -1;

    private final QpContext qp;
    private final Outbox outbox;

    RequestWriter(QpContext qp) {
        this.qp = qp;
        outbox = qp.engine.outbox;
    }

    /**
     * Sends the packet of {@code request} that has the PSN {@code sequence}; of a READ, a request for the responses from
     * there on. Returns the payload bytes, or {@link #BAD_BUFFER}.
     *
     * @param lend whether the payload may leave from where it lies. If the application changes it meanwhile the ICRC is wrong,
     *     so this is for packets that would be sent again, from a copy.
     */
    int write(WorkRequest request, long sequence, boolean ackRequest, boolean lend) {
        long offset = (sequence - request.firstSequence) * qp.mtu;
        boolean ends = sequence + 1 == request.endSequence();
        int payload = request.needsOwnResponse() ? 0 : (int) Math.min(request.length - offset, qp.mtu);
        PacketBuilder header = qp.header(operation(request.opcode, Position.of(offset == 0, ends)), (int) sequence)
                .ackRequest(ackRequest)
                .solicited(ends && request.solicited && request.takesReceive())
                .reth(request.remoteAddress + offset, request.rkey, request.length - offset)
                .immediate(request.extraValue)
                .ieth(request.extraValue);
        Route route = request.datagramRoute;
        if (route == null) {
            route = qp.route();
        } else {
            header.destinationQp(request.datagramQp)
                    .deth(request.datagramQkey < 0 ? qp.qkey : request.datagramQkey, qp.number);
        }
        if (request.operands instanceof Operands.Flush flush) {
            int selectivity = flush.wholeRegion() ? WireOperands.FLUSH_WHOLE_REGION : WireOperands.FLUSH_RANGE;
            int placement = flush.persistent() ? WireOperands.FLUSH_PERSISTENT : WireOperands.FLUSH_GLOBAL;
            header.feth(selectivity, placement).reth(request.remoteAddress, request.rkey, flush.length());
        } else if (request.operands instanceof Operands.Atomic atomic) {
            header.atomicEth(request.remoteAddress, request.rkey, atomic.value(), atomic.compare());
            payload = request.opcode == SendOpcode.ATOMIC_WRITE ? Long.BYTES : 0;
        }
        int index = outbox.begin(route, payload);
        Loan loan = lend && !request.inline && outbox.borrows(payload) ? request.buffers.lend(offset, payload) : null;
        if (loan != null) {
            outbox.end(route, loan);
        } else if (copyPayload(request, offset, index, payload)) {
            outbox.end(route);
        } else {
            return BAD_BUFFER;
        }
        qp.pacer.sent(payload);
        return payload;
    }

    private boolean copyPayload(WorkRequest request, long offset, int index, int payload) {
        if (request.inline) {
            outbox.bytes().put(index, request.inlineData, (int) offset, payload);
        } else if (request.opcode == SendOpcode.ATOMIC_WRITE) {
            long value = ((Operands.Atomic) request.operands).value();
            outbox.bytes().putLong(index, WireOperands.swapForAtomicWrite(value));
        } else {
            try {
                return request.buffers.gather(offset, outbox.bytes(), index, payload);
            } catch (RuntimeException e) {
                qp.noteFault(e);
                return false;
            }
        }
        return true;
    }

    private static Operation operation(SendOpcode opcode, Position position) {
        return switch (opcode) {
            case SEND -> send(position, Operation.SEND_LAST, Operation.SEND_ONLY);
            case SEND_WITH_IMMEDIATE ->
                send(position, Operation.SEND_LAST_WITH_IMMEDIATE, Operation.SEND_ONLY_WITH_IMMEDIATE);
            case SEND_WITH_INVALIDATE ->
                send(position, Operation.SEND_LAST_WITH_INVALIDATE, Operation.SEND_ONLY_WITH_INVALIDATE);
            case WRITE -> write(position, Operation.WRITE_LAST, Operation.WRITE_ONLY);
            case WRITE_WITH_IMMEDIATE ->
                write(position, Operation.WRITE_LAST_WITH_IMMEDIATE, Operation.WRITE_ONLY_WITH_IMMEDIATE);
            case READ -> Operation.READ_REQUEST;
            case COMPARE_SWAP -> Operation.COMPARE_SWAP;
            case FETCH_ADD -> Operation.FETCH_ADD;
            case ATOMIC_WRITE -> Operation.ATOMIC_WRITE;
            case FLUSH -> Operation.FLUSH;
            case LOCAL_INVALIDATE, BIND_WINDOW -> throw new IllegalArgumentException(opcode + " sends nothing");
        };
    }

    private static Operation send(Position position, Operation last, Operation only) {
        return pick(position, Operation.SEND_FIRST, Operation.SEND_MIDDLE, last, only);
    }

    private static Operation write(Position position, Operation last, Operation only) {
        return pick(position, Operation.WRITE_FIRST, Operation.WRITE_MIDDLE, last, only);
    }

    private static Operation pick(
            Position position, Operation first, Operation middle, Operation last, Operation only) {
        return switch (position) {
            case FIRST -> first;
            case MIDDLE -> middle;
            case LAST -> last;
            case ONLY -> only;
        };
    }
}
