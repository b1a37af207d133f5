package io.roce4j.transport.internal.responder;

import io.roce4j.codec.Header;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Counter;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.internal.queue.QpContext;

/** Why the responder refused a request. Each reason has its counter, and its consequences on a reliable connection. */
enum Refusal {
    /** On RC this draws an RNR NAK, and is the only refusal that the queue pair survives. */
    NO_RECEIVE(Effect.NOT_READY, "no receive is posted"),
    UNKNOWN_OPCODE(Effect.INVALID_REQUEST, "its opcode is not defined"),
    OPCODE_ORDER(Effect.INVALID_REQUEST, "its opcode does not follow from the packet before"),
    OPERATION_NOT_ENABLED(Effect.INVALID_REQUEST, "the queue pair's access flags do not allow the operation"),
    PACKET_LENGTH(
            Effect.INVALID_REQUEST, "its payload, pad or stated length is not legal for its opcode and the path MTU"),
    WRITE_LENGTH(Effect.INVALID_REQUEST, "the packets of the WRITE do not add up to its stated length"),
    READ_DEPTH(Effect.INVALID_REQUEST, "more READs and atomics are outstanding than the responder depth allows"),
    MISALIGNED_ATOMIC(Effect.INVALID_REQUEST, "the address of the atomic is not a multiple of 8"),
    FLUSH_TYPE(Effect.INVALID_REQUEST, "the placement or selectivity of the FLUSH is not defined"),
    SEND_TOO_LONG(Effect.TOO_LONG, "the SEND is longer than its receive"),
    UNKNOWN_KEY(Effect.ACCESS, "its R_Key names no region or bound window"),
    KEY_DOMAIN(Effect.ACCESS, "its R_Key belongs to another protection domain or queue pair"),
    KEY_RIGHTS(Effect.ACCESS, "its R_Key does not grant the operation"),
    KEY_RANGE(Effect.ACCESS, "its range lies outside what its R_Key grants"),
    INVALIDATE_KEY(Effect.BAD_INVALIDATE, "the key to invalidate names no window that this queue pair bound"),
    RECEIVE_KEY(Effect.LOCAL, "a buffer of its receive has a bad key, range or right"),
    MEMORY_FAULT(Effect.LOCAL, "the memory that it needs cannot be accessed"),
    QKEY(Effect.INVALID_REQUEST, "its Q_Key is not the queue pair's");

    /** What a refusal means on the wire, for the receive in use and for the queue pair. */
    enum Effect {
        NOT_READY(Syndrome.NAK_REMOTE_OPERATION, CompletionStatus.REMOTE_OPERATION_ERROR, AsyncEvent.Type.QP_FATAL),
        INVALID_REQUEST(
                Syndrome.NAK_INVALID_REQUEST,
                CompletionStatus.REMOTE_INVALID_REQUEST,
                AsyncEvent.Type.QP_REQUEST_ERROR),
        TOO_LONG(Syndrome.NAK_INVALID_REQUEST, CompletionStatus.LOCAL_LENGTH_ERROR, AsyncEvent.Type.QP_REQUEST_ERROR),
        ACCESS(Syndrome.NAK_REMOTE_ACCESS, CompletionStatus.REMOTE_ACCESS_ERROR, AsyncEvent.Type.QP_ACCESS_ERROR),
        BAD_INVALIDATE(
                Syndrome.NAK_REMOTE_ACCESS, CompletionStatus.REMOTE_INVALID_REQUEST, AsyncEvent.Type.QP_ACCESS_ERROR),
        /** The responder's own fault, which is fatal on every transport. */
        LOCAL(Syndrome.NAK_REMOTE_OPERATION, CompletionStatus.LOCAL_QP_OPERATION_ERROR, AsyncEvent.Type.QP_FATAL);

        final int syndrome;
        final CompletionStatus status;
        final AsyncEvent.Type event;

        Effect(int syndrome, CompletionStatus status, AsyncEvent.Type event) {
            this.syndrome = syndrome;
            this.status = status;
            this.event = event;
        }
    }

    final Effect effect;
    final Counter counter = Counter.valueOf("REFUSED_" + name());
    private final String words;

    Refusal(Effect effect, String words) {
        this.effect = effect;
        this.words = words;
    }

    /** Says why {@link KeyTable#remote} gave no grant. */
    static Refusal ofKey(QpContext qp, int rkey, Access right) {
        return switch (qp.keys.whyNot(qp.owner, rkey, right)) {
            case UNKNOWN -> UNKNOWN_KEY;
            case DOMAIN -> KEY_DOMAIN;
            case RIGHTS -> KEY_RIGHTS;
            case RANGE -> KEY_RANGE;
        };
    }

    /** Notes what an access to registered memory threw. */
    static Refusal ofMemory(QpContext qp, RuntimeException thrown) {
        qp.noteFault(thrown);
        return MEMORY_FAULT;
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

    /** Ends the queue pair for this reason. */
    void end(QpContext qp) {
        qp.fail(effect.event, "it refused a request: " + words);
    }
}
