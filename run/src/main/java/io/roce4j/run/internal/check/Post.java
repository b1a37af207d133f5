package io.roce4j.run.internal.check;

import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Access;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import org.jspecify.annotations.Nullable;

/** A send request, from its posting until the program has seen it end. */
final class Post {
    final SendRequest request;
    final long id;
    final int qpNumber;
    final boolean signaled;
    final Stack stack;
    boolean finished;
    /** The WRITEs that its queue pair had received when it was posted. A further one may be the peer's answer. */
    long writesReceived;

    Post(SendRequest request, long id, boolean signaled, int qpNumber, Stack stack) {
        this.signaled = signaled;
        this.request = request;
        this.id = id;
        this.qpNumber = qpNumber;
        this.stack = stack;
    }

    long length() {
        byte[] inline = request.inlineData();
        return request.operands() instanceof SendRequest.Operands.Atomic
                ? Long.BYTES
                : request.operands() instanceof SendRequest.Operands.Flush flush
                        ? flush.length()
                        : inline != null
                                ? inline.length
                                : request.buffers().stream()
                                        .mapToLong(Sge::length)
                                        .sum();
    }

    boolean fillsBuffers() {
        return request.opcode() == SendOpcode.READ
                || request.opcode() == SendOpcode.COMPARE_SWAP
                || request.opcode() == SendOpcode.FETCH_ADD;
    }

    /** Returns what it needs of the peer's memory, or null. */
    @Nullable
    Access remoteRight() {
        return switch (request.opcode()) {
            case WRITE, WRITE_WITH_IMMEDIATE, ATOMIC_WRITE -> Access.REMOTE_WRITE;
            case READ -> Access.REMOTE_READ;
            case COMPARE_SWAP, FETCH_ADD -> Access.REMOTE_ATOMIC;
            case FLUSH ->
                ((SendRequest.Operands.Flush) request.operands()).persistent()
                        ? Access.FLUSH_PERSISTENT
                        : Access.FLUSH_GLOBAL;
            case SEND, SEND_WITH_IMMEDIATE, SEND_WITH_INVALIDATE, LOCAL_INVALIDATE, BIND_WINDOW -> null;
        };
    }

    boolean isLocal() {
        return request.opcode() == SendOpcode.BIND_WINDOW || request.opcode() == SendOpcode.LOCAL_INVALIDATE;
    }

    Mistake.Call call() {
        return new Mistake.Call("posted", stack);
    }

    String describe() {
        return "the " + request.opcode() + " with wr_id " + Long.toUnsignedString(id) + " on QP " + qpNumber;
    }
}
