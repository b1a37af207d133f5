package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Header;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.DeviceLimits;

/** Why a request was refused, and what that means on the wire, for the receive in use and for the queue pair. */
enum Fault {
    /** No receive is posted. On RC this draws an RNR NAK, and is the only fault that the queue pair survives. */
    NO_RECEIVE(Syndrome.NAK_REMOTE_OPERATION, CompletionStatus.REMOTE_OPERATION_ERROR, AsyncEvent.Type.QP_FATAL),
    /** Wrong order, size or alignment, an operation that the queue pair does not allow, or too many READs. */
    INVALID_REQUEST(
            Syndrome.NAK_INVALID_REQUEST, CompletionStatus.REMOTE_INVALID_REQUEST, AsyncEvent.Type.QP_REQUEST_ERROR),
    /** A SEND is longer than its receive. */
    TOO_LONG(Syndrome.NAK_INVALID_REQUEST, CompletionStatus.LOCAL_LENGTH_ERROR, AsyncEvent.Type.QP_REQUEST_ERROR),
    /** The R_Key does not give this right on this range. */
    ACCESS(Syndrome.NAK_REMOTE_ACCESS, CompletionStatus.REMOTE_ACCESS_ERROR, AsyncEvent.Type.QP_ACCESS_ERROR),
    /** The key in a SEND with invalidate names no window that this queue pair bound. */
    BAD_INVALIDATE(
            Syndrome.NAK_REMOTE_ACCESS, CompletionStatus.REMOTE_INVALID_REQUEST, AsyncEvent.Type.QP_ACCESS_ERROR),
    /** The responder's own fault: a receive with a bad key, or storage that failed. Fatal on every transport. */
    LOCAL(Syndrome.NAK_REMOTE_OPERATION, CompletionStatus.LOCAL_QP_OPERATION_ERROR, AsyncEvent.Type.QP_FATAL);

    final int syndrome;
    final CompletionStatus status;
    final AsyncEvent.Type event;

    Fault(int syndrome, CompletionStatus status, AsyncEvent.Type event) {
        this.syndrome = syndrome;
        this.status = status;
        this.event = event;
    }

    /** Tells whether the payload, pad and stated length of {@code packet} are legal for its opcode. */
    static boolean hasLegalSize(PacketView packet, int mtu) {
        Opcode opcode = packet.opcode();
        int payload = packet.payloadLength();
        return payload >= opcode.minPayload(mtu)
                && payload <= opcode.maxPayload(mtu)
                && packet.padCount() == Mtu.pad(payload)
                && (!opcode.has(Header.RETH) || packet.dmaLength() <= DeviceLimits.MAX_MESSAGE_LENGTH);
    }
}
