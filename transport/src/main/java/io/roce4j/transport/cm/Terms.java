package io.roce4j.transport.cm;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;

/**
 * One side's terms for a connection: what it puts in its REQ or REP, and how the peer's message changes them. A starting
 * PSN is the one that its sender expects to receive, and an RNR retry count is the one that its receiver is to use.
 */
final class Terms {
    private static final int PERMISSIVE_LID = 0xffff;
    private static final int HOP_LIMIT = 64;
    private static final int LONGEST_TIMEOUT = 31;
    /** The code of the longest time that we take to acknowledge, as on rxe. */
    private static final int ACK_DELAY = 15;

    private final QpAttributes attributes;
    private final Optional<Duration> keepAlive;

    Terms(ConnectOptions options, InetAddress peer, int activeMtu, int startingPsn) {
        attributes = new QpAttributes()
                .pathMtu(activeMtu)
                .setAll(options.attributes())
                .path(new AddressVector(peer, options.trafficClass(), HOP_LIMIT))
                .receivePsn(startingPsn);
        keepAlive = options.keepAlive();
    }

    int pathMtu() {
        return attributes.pathMtu();
    }

    /** Returns the queue pair's part of a REQ. */
    CmMessage request(QueuePair qp) {
        return CmMessage.of(CmType.REQ)
                .set(CmField.REQ_QPN, qp.number())
                .set(CmField.REQ_RESPONDER_RESOURCES, attributes.responderReadDepth())
                .set(CmField.REQ_INITIATOR_DEPTH, attributes.readDepth())
                .set(CmField.REQ_FLOW_CONTROL, 1)
                .set(CmField.REQ_STARTING_PSN, attributes.receivePsn())
                .set(CmField.REQ_RETRY_COUNT, attributes.retryCount())
                .set(CmField.REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                .set(CmField.REQ_MTU, Mtu.code(attributes.pathMtu()))
                .set(CmField.REQ_RNR_RETRY, attributes.rnrRetry())
                .set(CmField.REQ_SRQ, usesSrq(qp))
                .set(CmField.REQ_PRIMARY_LOCAL_LID, PERMISSIVE_LID)
                .set(CmField.REQ_PRIMARY_REMOTE_LID, PERMISSIVE_LID)
                .setGid(CmField.REQ_PRIMARY_LOCAL_GID, qp.domain().device().address())
                .setGid(CmField.REQ_PRIMARY_REMOTE_GID, attributes.path().destination())
                .set(CmField.REQ_PRIMARY_TRAFFIC_CLASS, attributes.path().trafficClass())
                .set(CmField.REQ_PRIMARY_HOP_LIMIT, HOP_LIMIT)
                .set(CmField.REQ_PRIMARY_ACK_TIMEOUT, attributes.timeout());
    }

    /** Takes over what a REQ decides, and returns the queue pair's part of the REP. */
    CmMessage answer(CmMessage request, QueuePair qp) {
        int rnrRetryForPeer = attributes.rnrRetry();
        int trafficClass = request.getInt(CmField.REQ_PRIMARY_TRAFFIC_CLASS);
        attributes
                .path(new AddressVector(attributes.path().destination(), trafficClass, HOP_LIMIT))
                .pathMtu(Mtu.ofCode(request.getInt(CmField.REQ_MTU)))
                .destinationQp(request.getInt(CmField.REQ_QPN))
                .sendPsn(request.getInt(CmField.REQ_STARTING_PSN))
                .timeout(request.getInt(CmField.REQ_PRIMARY_ACK_TIMEOUT))
                .retryCount(request.getInt(CmField.REQ_RETRY_COUNT))
                .rnrRetry(request.getInt(CmField.REQ_RNR_RETRY))
                .readDepth(Math.min(attributes.readDepth(), request.getInt(CmField.REQ_RESPONDER_RESOURCES)))
                .responderReadDepth(
                        Math.min(attributes.responderReadDepth(), request.getInt(CmField.REQ_INITIATOR_DEPTH)));
        return CmMessage.of(CmType.REP)
                .set(CmField.REP_QPN, qp.number())
                .set(CmField.REP_STARTING_PSN, attributes.receivePsn())
                .set(CmField.REP_RESPONDER_RESOURCES, attributes.responderReadDepth())
                .set(CmField.REP_INITIATOR_DEPTH, attributes.readDepth())
                .set(CmField.REP_TARGET_ACK_DELAY, ackDelay())
                .set(CmField.REP_FLOW_CONTROL, 1)
                .set(CmField.REP_RNR_RETRY, rnrRetryForPeer)
                .set(CmField.REP_SRQ, usesSrq(qp));
    }

    /** Tells whether the device can serve as many READs as a REP announces. Like Linux, it may be more than we offered. */
    static boolean canServe(CmMessage reply) {
        return reply.getInt(CmField.REP_INITIATOR_DEPTH) <= DeviceLimits.MAX_READ_DEPTH;
    }

    /** Takes over what a REP decides. */
    void adopt(CmMessage reply) {
        attributes
                .timeout(timeoutWith(reply.getInt(CmField.REP_TARGET_ACK_DELAY)))
                .destinationQp(reply.getInt(CmField.REP_QPN))
                .sendPsn(reply.getInt(CmField.REP_STARTING_PSN))
                .rnrRetry(reply.getInt(CmField.REP_RNR_RETRY))
                .readDepth(Math.min(attributes.readDepth(), reply.getInt(CmField.REP_RESPONDER_RESOURCES)))
                .responderReadDepth(reply.getInt(CmField.REP_INITIATOR_DEPTH));
    }

    Optional<Duration> keepAlive() {
        return keepAlive;
    }

    /** A caller that asked for a short ACK timeout is promised a delay that does not raise it. */
    private int ackDelay() {
        return attributes.timeout() == 0 ? ACK_DELAY : Math.max(0, Math.min(ACK_DELAY, attributes.timeout() - 2));
    }

    /** Adds the peer's ACK delay to the timeout as Linux does: the larger code, and one more if the two are close. */
    private int timeoutWith(int ackDelay) {
        int asked = attributes.timeout();
        return asked == 0
                ? 0
                : Math.min(LONGEST_TIMEOUT, Math.max(asked, ackDelay) + (Math.abs(asked - ackDelay) <= 1 ? 1 : 0));
    }

    int ackTimeout() {
        return attributes.timeout();
    }

    void makeReadyToReceive(QueuePair qp) {
        qp.modify(QpState.INIT, new QpAttributes().access(attributes.access()));
        qp.modify(
                QpState.RTR,
                new QpAttributes()
                        .path(attributes.path())
                        .pathMtu(attributes.pathMtu())
                        .destinationQp(attributes.destinationQp())
                        .receivePsn(attributes.receivePsn())
                        .responderReadDepth(attributes.responderReadDepth())
                        .minRnrTimer(attributes.minRnrTimer()));
    }

    void makeReadyToSend(QueuePair qp) {
        qp.modify(
                QpState.RTS,
                new QpAttributes()
                        .sendPsn(attributes.sendPsn())
                        .timeout(attributes.timeout())
                        .retryCount(attributes.retryCount())
                        .rnrRetry(attributes.rnrRetry())
                        .readDepth(attributes.readDepth()));
    }

    private static int usesSrq(QueuePair qp) {
        return qp.config().sharedReceiveQueue().isPresent() ? 1 : 0;
    }
}
