package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Kind;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.internal.memory.Staging;
import io.roce4j.transport.internal.queue.QpContext;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Reads what the responder sent, without regard to sequence. */
final class Responses {
    private final ByteBuffer atomicResult = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder());
    private final QpContext qp;
    private final Staging.Writer writer;

    Responses(QpContext qp) {
        this.qp = qp;
        writer = qp.engine.staging.new Writer();
    }

    /** Returns the error that a response with this opcode and syndrome ends the connection with, or null. */
    static @Nullable CompletionStatus errorOf(Kind kind, int syndrome) {
        boolean retriable = syndrome == Syndrome.NAK_SEQUENCE || Syndrome.isRnrNak(syndrome);
        if (Syndrome.isAck(syndrome) || (kind == Kind.ACKNOWLEDGE && retriable)) {
            return null;
        }
        if (kind != Kind.ACKNOWLEDGE) {
            return CompletionStatus.BAD_RESPONSE;
        }
        return switch (syndrome) {
            case Syndrome.NAK_INVALID_REQUEST -> CompletionStatus.REMOTE_INVALID_REQUEST;
            case Syndrome.NAK_REMOTE_ACCESS -> CompletionStatus.REMOTE_ACCESS_ERROR;
            case Syndrome.NAK_REMOTE_OPERATION -> CompletionStatus.REMOTE_OPERATION_ERROR;
            default -> CompletionStatus.BAD_RESPONSE;
        };
    }

    /** Checks the response with the PSN {@code sequence} against {@code request}, and stores its data. */
    CompletionStatus place(WorkRequest request, long sequence, PacketView packet, ByteBuffer bytes) {
        int mtu = qp.mtu;
        boolean read = request.opcode == SendOpcode.READ;
        boolean atomic = request.fillsBuffers() && !read;
        long offset = (sequence - request.firstSequence) * mtu;
        int payload = read ? (int) Math.min(request.length - offset, mtu) : 0;
        Position position = packet.opcode().position();
        // A READ that was asked for again may resume with First or Only, or with Middle or Last.
        if (!request.needsOwnResponse()
                || packet.opcode().kind() != (atomic ? Kind.ATOMIC_ACKNOWLEDGE : Kind.READ_RESPONSE)
                || packet.payloadLength() != payload
                || (offset == 0 && !position.starts())
                || position.ends() != (sequence + 1 == request.endSequence())) {
            return CompletionStatus.BAD_RESPONSE;
        }
        try {
            boolean stored = atomic
                    ? request.buffers.scatter(
                            writer, 0, atomicResult.putLong(0, packet.originalValue()), 0, Long.BYTES, false)
                    : request.buffers.scatter(writer, offset, bytes, packet.payloadOffset(), payload, !position.ends());
            return stored ? CompletionStatus.SUCCESS : CompletionStatus.LOCAL_PROTECTION_ERROR;
        } catch (RuntimeException e) {
            qp.noteFault(e);
            return CompletionStatus.LOCAL_PROTECTION_ERROR;
        }
    }
}
