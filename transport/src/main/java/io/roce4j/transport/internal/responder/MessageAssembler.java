package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.transport.Access;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.memory.BufferList;
import io.roce4j.transport.internal.memory.Grant;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Places the packets of SENDs and WRITEs, for RC and UC alike. */
final class MessageAssembler {
    private final QpContext qp;
    /** The kind of the message that has begun and not ended. */
    private @Nullable Kind open;

    private ReceiveQueue.@Nullable Receive receive;
    private long placed;
    private long writeAddress;
    private long writeLength;
    private int writeKey;

    MessageAssembler(QpContext qp) {
        this.qp = qp;
    }

    boolean isInsideMessage() {
        return open != null;
    }

    /** Executes the next packet in sequence, which is a SEND or a WRITE. Returns null if all went well. */
    @Nullable
    Fault accept(PacketView packet, Arrival arrival) {
        Opcode opcode = packet.opcode();
        boolean starts = opcode.position().starts();
        boolean write = opcode.kind() == Kind.WRITE;
        if (starts ? open != null : open != opcode.kind()) {
            return Fault.INVALID_REQUEST;
        }
        if (write && !qp.access.contains(Access.REMOTE_WRITE)) {
            return Fault.INVALID_REQUEST;
        }
        if (opcode.consumesReceive() && receive == null) {
            receive = qp.receives.take();
            if (receive == null) {
                return Fault.NO_RECEIVE;
            }
        }
        if (!Fault.hasLegalSize(packet, qp.mtu)) {
            return Fault.INVALID_REQUEST;
        }
        if (starts) {
            placed = 0;
        }
        Fault fault = write ? placeWrite(packet, arrival.buffer.bytes()) : placeSend(packet, arrival.buffer.bytes());
        if (fault != null) {
            return fault;
        }
        placed += packet.payloadLength();
        open = opcode.position().ends() ? null : opcode.kind();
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

    /** Forgets the open message, and completes the receive in use with the status of {@code fault}. */
    void fail(Fault fault) {
        ReceiveQueue.Receive inUse = abandon();
        if (inUse != null) {
            qp.failReceive(inUse, fault.status);
        }
    }

    /** Forgets the open message, and keeps the receive in use for the next one. */
    void restart() {
        open = null;
    }

    private @Nullable Fault placeSend(PacketView packet, ByteBuffer bytes) {
        BufferList buffers = Objects.requireNonNull(receive).buffers;
        int payload = packet.payloadLength();
        if (placed + payload > Math.min(buffers.length(), DeviceLimits.MAX_MESSAGE_LENGTH)) {
            return Fault.TOO_LONG;
        }
        if (!buffers.scatter(placed, bytes, packet.payloadOffset(), payload)) {
            return Fault.LOCAL;
        }
        if (packet.opcode().has(Header.IETH) && !qp.keys.invalidate(qp.owner, packet.invalidateKey(), false)) {
            return Fault.BAD_INVALIDATE;
        }
        return null;
    }

    private @Nullable Fault placeWrite(PacketView packet, ByteBuffer bytes) {
        Position position = packet.opcode().position();
        int payload = packet.payloadLength();
        if (position.starts()) {
            writeAddress = packet.virtualAddress();
            writeLength = packet.dmaLength();
            writeKey = packet.remoteKey();
        }
        if (writeLength == 0) {
            // C9-88: an empty WRITE needs no valid key.
            return payload == 0 ? null : Fault.INVALID_REQUEST;
        }
        long address = writeAddress + placed;
        long remaining = writeLength - placed;
        Grant grant = qp.keys.remote(qp.owner, writeKey, address, remaining, Access.REMOTE_WRITE);
        if (grant == null) {
            return Fault.ACCESS;
        }
        if (position.ends() ? payload != remaining : payload >= remaining) {
            return Fault.INVALID_REQUEST;
        }
        grant.memory().write(grant.offsetOf(address), bytes, packet.payloadOffset(), payload);
        return null;
    }
}
