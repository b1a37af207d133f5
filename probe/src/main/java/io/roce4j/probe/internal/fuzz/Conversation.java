package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.Wire;
import java.net.InetAddress;

/** One would-be connection with the target's CM, as the fuzzer's side knows it. */
final class Conversation {
    /** The upper half of every communication ID of ours. */
    static final int ID_TAG = 0x5EED0000;

    private final InetAddress local;
    private final InetAddress peer;
    private final int port;
    int localId;
    int remoteId;
    int remoteQp;
    long transaction;

    /** The message that a good peer would send next. */
    CmType due = CmType.REQ;

    Conversation(Wire wire, int port, int serial) {
        local = wire.local;
        peer = wire.peer;
        this.port = port;
        localId = ID_TAG | (serial & 0xFFFF);
        transaction = serial;
    }

    /** A well-formed message of this conversation. */
    CmMessage message(CmType type) {
        CmMessage message = CmMessage.of(type)
                .set(CmField.MAD_TRANSACTION_ID, transaction)
                .set(type.fields().get(0), Integer.toUnsignedLong(localId));
        int qp = (localId & 0xFFFF) | 0x10000;
        long service = ServiceId.of(type == CmType.REQ ? ServiceId.CONNECTED : ServiceId.DATAGRAM, port)
                .value();
        switch (type) {
            case REQ ->
                addressed(message)
                        .set(CmField.REQ_SERVICE_ID, service)
                        .set(CmField.REQ_CA_GUID, ID_TAG)
                        .set(CmField.REQ_QPN, qp)
                        .set(CmField.REQ_RESPONDER_RESOURCES, 1)
                        .set(CmField.REQ_INITIATOR_DEPTH, 1)
                        .set(CmField.REQ_REMOTE_CM_TIMEOUT, 16)
                        .set(CmField.REQ_LOCAL_CM_TIMEOUT, 16)
                        .set(CmField.REQ_MAX_CM_RETRIES, 2)
                        .set(CmField.REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                        .set(CmField.REQ_MTU, Mtu.code(Mtu.MIN))
                        .set(CmField.REQ_PRIMARY_LOCAL_LID, 0xFFFF)
                        .set(CmField.REQ_PRIMARY_REMOTE_LID, 0xFFFF)
                        .set(CmField.REQ_PRIMARY_HOP_LIMIT, 64)
                        .set(CmField.REQ_PRIMARY_ACK_TIMEOUT, 14)
                        .setGid(CmField.REQ_PRIMARY_LOCAL_GID, local)
                        .setGid(CmField.REQ_PRIMARY_REMOTE_GID, peer);
            case SIDR_REQ ->
                addressed(message)
                        .set(CmField.SIDR_REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                        .set(CmField.SIDR_REQ_SERVICE_ID, service);
            case SIDR_REP -> message.set(CmField.SIDR_REP_QPN, qp);
            default -> message.set(type.fields().get(1), Integer.toUnsignedLong(remoteId));
        }
        return switch (type) {
            case REP ->
                message.set(CmField.REP_QPN, qp)
                        .set(CmField.REP_CA_GUID, ID_TAG)
                        .set(CmField.REP_RESPONDER_RESOURCES, 1);
            case DREQ -> message.set(CmField.DREQ_REMOTE_QPN, remoteQp);
            case REJ -> message.set(CmField.REJ_REASON, RejectReason.CONSUMER_DEFINED.code());
            case MRA -> message.set(CmField.MRA_SERVICE_TIMEOUT, 18);
            default -> message;
        };
    }

    private CmMessage addressed(CmMessage request) {
        return new AddressHeader(local, 40_000, peer).writeTo(request, new byte[0]);
    }

    /** Follows what the target said. */
    void hear(CmMessage message) {
        transaction = message.transactionId();
        if (message.type() != CmType.SIDR_REP) {
            remoteId = message.localId();
        }
        switch (message.type()) {
            case REQ -> {
                remoteQp = message.getInt(CmField.REQ_QPN);
                due = CmType.REP;
            }
            case REP -> {
                remoteQp = message.getInt(CmField.REP_QPN);
                due = CmType.RTU;
            }
            case RTU -> due = CmType.DREQ;
            case DREQ -> due = CmType.DREP;
            default -> due = CmType.REQ;
        }
    }

    static PacketBuilder packet(byte[] mad) {
        return PacketBuilder.of(Operation.SEND_ONLY.on(Transport.UD))
                .destinationQp(CmMessage.QPN)
                .deth(CmMessage.QKEY, CmMessage.QPN)
                .payload(mad);
    }

    /** The message in a packet from QP 1, which has to be a well-formed one. */
    static CmMessage read(PacketView packet) {
        boolean addressed = packet.opcode() == Operation.SEND_ONLY.on(Transport.UD)
                && packet.destinationQp() == CmMessage.QPN
                && packet.sourceQp() == CmMessage.QPN
                && packet.queueKey() == CmMessage.QKEY
                && packet.payloadLength() == CmMessage.LENGTH;
        return CmMessage.read(packet.buffer(), packet.payloadOffset(), packet.payloadLength())
                .filter(message -> addressed)
                .orElseThrow(
                        () -> Harm.ILLEGAL_REPLY.of("expected a CM message, got [" + PacketText.of(packet, 0) + "]"));
    }
}
