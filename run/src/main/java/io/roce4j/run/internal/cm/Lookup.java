package io.roce4j.run.internal.cm;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Asks for, or tells, the UD queue pair behind a port (SIDR). */
final class Lookup extends Conversation {
    /** RDMA-CM's one Q_Key. */
    static final int QKEY = 0x01234567;

    private @Nullable CmMessage answer;

    Lookup(CmId id, CmMessage request, boolean active) {
        super(id, request, active);
    }

    static Lookup ask(CmId id, Offer offer) {
        CmMessage request = requestOf(CmType.SIDR_REQ, CmField.SIDR_REQ_SERVICE_ID, id, offer)
                .set(CmField.SIDR_REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY);
        Lookup lookup = new Lookup(id, request, true);
        lookup.insist(request.set(CmField.SIDR_REQ_REQUEST_ID, lookup.localId), RETRIES, lookup::raiseUnreachable);
        return lookup;
    }

    static CmMessage answerTo(CmMessage request, SidrStatus status) {
        return CmMessage.of(CmType.SIDR_REP)
                .set(CmField.MAD_TRANSACTION_ID, request.transactionId())
                .set(CmField.SIDR_REP_REQUEST_ID, request.localId())
                .set(CmField.SIDR_REP_SERVICE_ID, request.get(CmField.SIDR_REQ_SERVICE_ID))
                .set(CmField.SIDR_REP_STATUS, status.code());
    }

    /** Writes {@code struct rdma_ucm_ud_param}. */
    static void describe(
            Response out, int qpNumber, int qkey, InetAddress address, int trafficClass, byte[] privateData) {
        Offer.of(privateData)
                .writePrivateData(
                        Addressing.writeAddressVector(out.u32(qpNumber).u32(qkey), address, trafficClass));
    }

    @Override
    void describeRequest(Response out) {
        describe(out, 0, 0, peer, id.trafficClass, AddressHeader.applicationData(request));
    }

    @Override
    void accept(@Nullable Offer offer) {
        Offer ours = offer != null ? offer : Offer.of(new byte[0]);
        answer(answerTo(request, SidrStatus.OK)
                .set(CmField.SIDR_REP_QPN, ours.qpNumber())
                .set(CmField.SIDR_REP_QKEY, ours.qkey() != 0 ? ours.qkey() : QKEY)
                .privateData(ours.privateData()));
    }

    @Override
    void reject(int reason, byte[] privateData) {
        answer(answerTo(request, SidrStatus.REJECTED).privateData(privateData));
    }

    @Override
    void disconnect() {
        throw new Errno(Errno.EINVAL, "a datagram id has no connection");
    }

    @Override
    void onMessage(CmMessage message) {
        if (!active && answer != null && message.type() == CmType.SIDR_REQ) {
            device.send(peer, answer);
        } else if (active && answer == null && message.type() == CmType.SIDR_REP) {
            answer = message;
            stopTimer();
            int status = message.getInt(CmField.SIDR_REP_STATUS);
            id.raise(
                    status == SidrStatus.OK.code() ? CmEvent.Type.ESTABLISHED : CmEvent.Type.UNREACHABLE,
                    status,
                    out -> describe(
                            out,
                            message.getInt(CmField.SIDR_REP_QPN),
                            message.getInt(CmField.SIDR_REP_QKEY),
                            peer,
                            id.trafficClass,
                            message.privateData()));
        }
    }

    @Override
    void abandon() {
        stopTimer();
        if (!active && answer == null) {
            reject(0, new byte[0]);
        }
    }

    private void answer(CmMessage message) {
        Errno.require(!active && answer == null, "no request waits for an answer");
        answer = message;
        device.send(peer, message);
    }
}
