package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.transport.Access;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.memory.BufferList;
import io.roce4j.transport.internal.memory.Grant;
import io.roce4j.transport.internal.memory.SmallWrites;
import io.roce4j.transport.internal.memory.Staging;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Places the packets of SENDs and WRITEs, for RC and UC alike. */
final class MessageAssembler {
    private final QpContext qp;
    private final Staging.Writer writer;
    private final @Nullable ObjIntConsumer<RuntimeException> onLost;
    /** The kind of the message that has begun and not ended. */
    private @Nullable Kind open;

    private ReceiveQueue.@Nullable Receive receive;
    private long placed;
    private long writeAddress;
    private long writeLength;
    private int writeKey;

    /** With {@code onLost}, a small WRITE may be placed a moment after it was accepted. See {@link SmallWrites#add}. */
    MessageAssembler(QpContext qp, @Nullable ObjIntConsumer<RuntimeException> onLost) {
        this.onLost = onLost;
        this.qp = qp;
        writer = qp.engine.staging.new Writer();
    }

    boolean isInsideMessage() {
        return open != null;
    }

    /** Executes the next packet in sequence, which is a SEND or a WRITE. Returns null if all went well. */
    @Nullable
    Refusal accept(PacketView packet, Arrival arrival) {
        Opcode opcode = packet.opcode();
        boolean starts = opcode.position().starts();
        boolean write = opcode.kind() == Kind.WRITE;
        if (starts ? open != null : open != opcode.kind()) {
            return Refusal.OPCODE_ORDER;
        }
        if (write && !qp.access.contains(Access.REMOTE_WRITE)) {
            return Refusal.OPERATION_NOT_ENABLED;
        }
        if (opcode.consumesReceive() && receive == null) {
            receive = qp.receives.take();
            if (receive == null) {
                return Refusal.NO_RECEIVE;
            }
        }
        if (!Refusal.hasLegalSize(packet, qp.mtu)) {
            return Refusal.PACKET_LENGTH;
        }
        if (starts) {
            placed = 0;
            writer.startMessage();
        }
        Refusal refusal;
        try {
            refusal = write ? placeWrite(packet, arrival.buffer.bytes()) : placeSend(packet, arrival.buffer.bytes());
        } catch (RuntimeException e) {
            refusal = Refusal.ofMemory(qp, e);
        }
        if (refusal != null) {
            return refusal;
        }
        placed += packet.payloadLength();
        open = opcode.position().ends() ? null : opcode.kind();
        qp.writesReceived += write && open == null ? 1 : 0;
        if (open == null && (!write || opcode.consumesReceive())) {
            qp.completeReceive(Objects.requireNonNull(abandon()), placed, packet, arrival.source);
        }
        return null;
    }

    /** Forgets the open message, and hands over the receive in use. */
    ReceiveQueue.@Nullable Receive abandon() {
        ReceiveQueue.Receive inUse = receive;
        receive = null;
        open = null;
        return inUse;
    }

    /** Forgets the open message, and completes the receive in use with the status of {@code refusal}. */
    void fail(Refusal refusal) {
        ReceiveQueue.Receive inUse = abandon();
        if (inUse != null) {
            qp.failReceive(inUse, refusal.effect.status);
        }
    }

    /** Forgets the open message, and keeps the receive in use for the next one. */
    void restart() {
        open = null;
    }

    private @Nullable Refusal placeSend(PacketView packet, ByteBuffer bytes) {
        BufferList buffers = Objects.requireNonNull(receive).buffers;
        int payload = packet.payloadLength();
        if (placed + payload > Math.min(buffers.length(), DeviceLimits.MAX_MESSAGE_LENGTH)) {
            return Refusal.SEND_TOO_LONG;
        }
        if (!buffers.scatter(
                writer,
                placed,
                bytes,
                packet.payloadOffset(),
                payload,
                !packet.opcode().position().ends())) {
            return Refusal.RECEIVE_KEY;
        }
        if (packet.opcode().has(Header.IETH) && !qp.keys.invalidate(qp.owner, packet.invalidateKey(), false)) {
            return Refusal.INVALIDATE_KEY;
        }
        return null;
    }

    private @Nullable Refusal placeWrite(PacketView packet, ByteBuffer bytes) {
        Position position = packet.opcode().position();
        int payload = packet.payloadLength();
        if (position.starts()) {
            writeAddress = packet.virtualAddress();
            writeLength = packet.dmaLength();
            writeKey = packet.remoteKey();
        }
        if (writeLength == 0) {
            // C9-88: an empty WRITE needs no valid key.
            return payload == 0 ? null : Refusal.WRITE_LENGTH;
        }
        long address = writeAddress + placed;
        long remaining = writeLength - placed;
        Grant grant = qp.keys.remote(qp.owner, writeKey, address, remaining, Access.REMOTE_WRITE);
        if (grant == null) {
            return Refusal.ofKey(qp, writeKey, Access.REMOTE_WRITE);
        }
        if (position.ends() ? payload != remaining : payload >= remaining) {
            return Refusal.WRITE_LENGTH;
        }
        long offset = grant.offsetOf(address);
        if (onLost == null
                || packet.opcode().operation() != Operation.WRITE_ONLY
                || !qp.engine.smallWrites.add(grant.memory(), offset, bytes, packet.payloadOffset(), payload, onLost)) {
            writer.write(grant.memory(), offset, bytes, packet.payloadOffset(), payload, !position.ends());
        }
        return null;
    }
}
