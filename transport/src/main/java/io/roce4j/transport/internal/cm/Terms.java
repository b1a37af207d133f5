package io.roce4j.transport.internal.cm;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.QpAttributes;
import java.net.InetAddress;

/** What a connection's REQ and REP settle for one side's queue pair. A starting PSN is the one that its sender expects to receive. */
final class Terms {
    private static final int PERMISSIVE_LID = 0xffff;
    private static final int LONGEST_TIMEOUT = 31;

    final QpAttributes agreed;
    Offer peer = Offer.of(new byte[0]);
    int localQp;

    Terms(QpAttributes start) {
        agreed = start;
    }

    /** Fills in the queue pair's part of a REQ. */
    CmMessage request(CmMessage request, InetAddress source, Offer offer) {
        localQp = offer.qpNumber();
        agreed.retryCount(offer.retryCount());
        AddressVector path = agreed.path();
        return request.set(CmField.REQ_QPN, localQp)
                .set(CmField.REQ_RESPONDER_RESOURCES, offer.responderResources())
                .set(CmField.REQ_INITIATOR_DEPTH, offer.initiatorDepth())
                .set(CmField.REQ_FLOW_CONTROL, offer.flowControl())
                .set(CmField.REQ_STARTING_PSN, agreed.receivePsn())
                .set(CmField.REQ_RETRY_COUNT, offer.retryCount())
                .set(CmField.REQ_RNR_RETRY, offer.rnrRetry())
                .set(CmField.REQ_SRQ, offer.sharesReceives() ? 1 : 0)
                .set(CmField.REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                .set(CmField.REQ_MTU, Mtu.code(agreed.pathMtu()))
                .set(CmField.REQ_PRIMARY_LOCAL_LID, PERMISSIVE_LID)
                .set(CmField.REQ_PRIMARY_REMOTE_LID, PERMISSIVE_LID)
                .setGid(CmField.REQ_PRIMARY_LOCAL_GID, source)
                .setGid(CmField.REQ_PRIMARY_REMOTE_GID, path.destination())
                .set(CmField.REQ_PRIMARY_TRAFFIC_CLASS, path.trafficClass())
                .set(CmField.REQ_PRIMARY_HOP_LIMIT, path.hopLimit())
                .set(CmField.REQ_PRIMARY_ACK_TIMEOUT, agreed.timeout());
    }

    /** Returns the queue pair's part of a REP. */
    CmMessage reply(Offer offer, int ackDelay) {
        CmMessage reply = CmMessage.of(CmType.REP).privateData(Messages.fitting(offer.privateData(), CmType.REP, 0));
        localQp = offer.qpNumber();
        takeDepths(offer);
        return reply.set(CmField.REP_QPN, localQp)
                .set(CmField.REP_STARTING_PSN, agreed.receivePsn())
                .set(CmField.REP_RESPONDER_RESOURCES, offer.responderResources())
                .set(CmField.REP_INITIATOR_DEPTH, offer.initiatorDepth())
                .set(CmField.REP_TARGET_ACK_DELAY, ackDelay)
                .set(CmField.REP_FLOW_CONTROL, offer.flowControl())
                .set(CmField.REP_RNR_RETRY, offer.rnrRetry())
                .set(CmField.REP_SRQ, offer.sharesReceives() ? 1 : 0);
    }

    void adoptRequest(InetAddress source, CmMessage request) {
        agreed.path(new AddressVector(source, request.getInt(CmField.REQ_PRIMARY_TRAFFIC_CLASS), CmAgent.HOP_LIMIT))
                .pathMtu(Mtu.ofCode(request.getInt(CmField.REQ_MTU)))
                .sendPsn(request.getInt(CmField.REQ_STARTING_PSN))
                .timeout(request.getInt(CmField.REQ_PRIMARY_ACK_TIMEOUT))
                .retryCount(request.getInt(CmField.REQ_RETRY_COUNT));
        adopt(new Offer(
                request.getInt(CmField.REQ_QPN),
                0,
                AddressHeader.applicationData(request),
                request.getInt(CmField.REQ_SRQ) != 0,
                request.getInt(CmField.REQ_INITIATOR_DEPTH),
                request.getInt(CmField.REQ_RESPONDER_RESOURCES),
                request.getInt(CmField.REQ_FLOW_CONTROL),
                agreed.retryCount(),
                request.getInt(CmField.REQ_RNR_RETRY)));
    }

    void adoptReply(CmMessage reply) {
        agreed.sendPsn(reply.getInt(CmField.REP_STARTING_PSN))
                .timeout(timeoutWith(reply.getInt(CmField.REP_TARGET_ACK_DELAY)));
        adopt(new Offer(
                reply.getInt(CmField.REP_QPN),
                0,
                reply.privateData(),
                reply.getInt(CmField.REP_SRQ) != 0,
                reply.getInt(CmField.REP_INITIATOR_DEPTH),
                reply.getInt(CmField.REP_RESPONDER_RESOURCES),
                reply.getInt(CmField.REP_FLOW_CONTROL),
                agreed.retryCount(),
                reply.getInt(CmField.REP_RNR_RETRY)));
    }

    private void adopt(Offer offer) {
        peer = offer;
        agreed.destinationQp(offer.qpNumber()).rnrRetry(offer.rnrRetry());
        takeDepths(offer);
    }

    private void takeDepths(Offer offer) {
        agreed.responderReadDepth(Math.min(offer.responderResources(), DeviceLimits.MAX_READ_DEPTH))
                .readDepth(Math.min(offer.initiatorDepth(), DeviceLimits.MAX_READ_DEPTH));
    }

    /** Adds the peer's ACK delay to the timeout as Linux does: the larger code, and one more if the two are close. */
    private int timeoutWith(int ackDelay) {
        int asked = agreed.timeout();
        return asked == 0
                ? 0
                : Math.min(LONGEST_TIMEOUT, Math.max(asked, ackDelay) + (Math.abs(asked - ackDelay) <= 1 ? 1 : 0));
    }
}
