package io.roce4j.transport.internal.cm;

import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.transport.internal.Checks;
import java.net.InetSocketAddress;

/** A peer's SIDR_REQ. As on Linux nothing is kept once it is answered, so one that comes again after that is new. */
public final class LookupRequest {
    private final CmAgent agent;
    private final InetSocketAddress peer;
    private final CmMessage request;
    private boolean answered;

    LookupRequest(CmAgent agent, InetSocketAddress peer, CmMessage request) {
        this.agent = agent;
        this.peer = peer;
        this.request = request;
    }

    static CmMessage answerTo(CmMessage request, SidrStatus status) {
        return CmMessage.of(CmType.SIDR_REP)
                .set(CmField.MAD_TRANSACTION_ID, request.transactionId())
                .set(CmField.SIDR_REP_REQUEST_ID, request.localId())
                .set(CmField.SIDR_REP_SERVICE_ID, request.get(CmField.SIDR_REQ_SERVICE_ID))
                .set(CmField.SIDR_REP_STATUS, status.code());
    }

    public InetSocketAddress peer() {
        return peer;
    }

    public byte[] privateData() {
        return AddressHeader.applicationData(request);
    }

    public boolean isAnswered() {
        return answered;
    }

    /** Tells the peer a queue pair and its Q_Key. */
    public void accept(Offer offer) {
        answer(
                answerTo(request, SidrStatus.OK)
                        .set(CmField.SIDR_REP_QPN, offer.qpNumber())
                        .set(CmField.SIDR_REP_QKEY, offer.qkey()),
                offer.privateData());
    }

    public void reject(byte[] privateData) {
        answer(answerTo(request, SidrStatus.REJECTED), privateData);
    }

    private void answer(CmMessage message, byte[] privateData) {
        Checks.state(!answered, "no request waits for an answer");
        agent.send(peer.getAddress(), message.privateData(Messages.fitting(privateData, CmType.SIDR_REP, 0)));
        answered = true;
        agent.unansweredLookups.remove(new CmAgent.RemoteId(peer.getAddress(), request.localId()));
    }
}
