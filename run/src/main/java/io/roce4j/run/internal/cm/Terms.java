package io.roce4j.run.internal.cm;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.QpState;
import java.util.Optional;

/**
 * What a connection's REQ and REP settle for the program's queue pair. A starting PSN is the one that its sender expects
 * to receive, and an RNR retry count is the one that its receiver is to use.
 */
final class Terms {
    private static final int PERMISSIVE_LID = 0xffff;
    private static final int ACK_DELAY = 15;

    /** 655 ms, as on Linux. Programs that post receives late and allow few RNR retries count on so long a wait. */
    private static final int MIN_RNR_TIMER = 0;

    // Sums of enum ibv_qp_attr_mask: what each transition takes.
    private static final int INIT_CONNECTED = 0x39;
    private static final int INIT_DATAGRAM = 0x71;
    private static final int READY_TO_RECEIVE = 0x129181;
    private static final int READY_TO_SEND = 0x12e01;

    private static final int REMOTE_WRITE = 0b0010;
    private static final int REMOTE_READ_AND_ATOMIC = 0b1100;
    private static final int ALTERNATE_PATH_AND_CAPACITY = 52;

    private final CmId id;
    private final int receivePsn;
    private int mtuCode;
    private int retryCount;
    private int ackTimeout;
    private int sendPsn;
    private int rnrRetry;
    private int responderResources;
    private int initiatorDepth;
    int localQp;
    int remoteQp;

    Terms(CmId id) {
        this.id = id;
        receivePsn = id.device.random.nextInt(Psn.MASK + 1);
        mtuCode = Mtu.code(id.device.port.mtu());
        ackTimeout = id.ackTimeout;
    }

    static Optional<RejectReason> objectionTo(CmMessage request, Port port) {
        int mtu = request.getInt(CmField.REQ_MTU);
        if (request.get(CmField.REQ_TRANSPORT) != 0) {
            return Optional.of(RejectReason.INVALID_TRANSPORT_TYPE);
        }
        return mtu == 0 || mtu > Mtu.code(port.mtu()) ? Optional.of(RejectReason.INVALID_MTU) : Optional.empty();
    }

    /** Writes {@code struct ib_uverbs_qp_attr}: what the program passes to {@code ibv_modify_qp} to reach {@code state}. */
    static void describe(CmId id, QpState state, Response out) {
        Terms agreed = id.terms();
        Errno.require(
                state == QpState.INIT || (agreed != null && (state == QpState.RTR || state == QpState.RTS)),
                "the id has no attributes for this state");
        Terms terms = agreed != null ? agreed : new Terms(id);
        int init = id.datagram ? INIT_DATAGRAM : INIT_CONNECTED;
        out.u32(state == QpState.INIT ? init : state == QpState.RTR ? READY_TO_RECEIVE : READY_TO_SEND);
        out.u32(state.code()).u32(0).u32(terms.mtuCode).u32(0).u32(Lookup.QKEY);
        out.u32(terms.receivePsn).u32(terms.sendPsn).u32(terms.remoteQp);
        out.u32(agreed == null ? 0 : REMOTE_WRITE | (terms.responderResources > 0 ? REMOTE_READ_AND_ATOMIC : 0));
        Addressing.writeAddressVector(
                out,
                agreed == null ? id.device.port.address() : id.destination().getAddress(),
                id.trafficClass);
        out.skip(ALTERNATE_PATH_AND_CAPACITY).u16(0).u16(0).u8(0).u8(0); // pkey_index to sq_draining
        out.u8(terms.initiatorDepth)
                .u8(terms.responderResources)
                .u8(MIN_RNR_TIMER)
                .u8(Port.NUMBER);
        out.u8(terms.ackTimeout).u8(terms.retryCount).u8(terms.rnrRetry);
    }

    int ackTimeout() {
        return ackTimeout;
    }

    CmMessage fillRequest(CmMessage request, Offer offer) {
        localQp = offer.qpNumber();
        retryCount = offer.retryCount();
        return request.set(CmField.REQ_QPN, localQp)
                .set(CmField.REQ_RESPONDER_RESOURCES, offer.responderResources())
                .set(CmField.REQ_INITIATOR_DEPTH, offer.initiatorDepth())
                .set(CmField.REQ_FLOW_CONTROL, offer.flowControl())
                .set(CmField.REQ_STARTING_PSN, receivePsn)
                .set(CmField.REQ_RETRY_COUNT, retryCount)
                .set(CmField.REQ_RNR_RETRY, offer.rnrRetry())
                .set(CmField.REQ_SRQ, offer.sharesReceives() ? 1 : 0)
                .set(CmField.REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                .set(CmField.REQ_MTU, mtuCode)
                .setGid(CmField.REQ_PRIMARY_LOCAL_GID, id.source().getAddress())
                .setGid(CmField.REQ_PRIMARY_REMOTE_GID, id.destination().getAddress())
                .set(CmField.REQ_PRIMARY_LOCAL_LID, PERMISSIVE_LID)
                .set(CmField.REQ_PRIMARY_REMOTE_LID, PERMISSIVE_LID)
                .set(CmField.REQ_PRIMARY_TRAFFIC_CLASS, id.trafficClass)
                .set(CmField.REQ_PRIMARY_HOP_LIMIT, Addressing.HOP_LIMIT)
                .set(CmField.REQ_PRIMARY_ACK_TIMEOUT, ackTimeout);
    }

    CmMessage reply(Offer offer) {
        CmMessage reply = CmMessage.of(CmType.REP).privateData(offer.privateData());
        localQp = offer.qpNumber();
        responderResources = offer.responderResources();
        initiatorDepth = offer.initiatorDepth();
        return reply.set(CmField.REP_QPN, localQp)
                .set(CmField.REP_STARTING_PSN, receivePsn)
                .set(CmField.REP_RESPONDER_RESOURCES, responderResources)
                .set(CmField.REP_INITIATOR_DEPTH, initiatorDepth)
                .set(CmField.REP_TARGET_ACK_DELAY, ACK_DELAY)
                .set(CmField.REP_FLOW_CONTROL, offer.flowControl())
                .set(CmField.REP_RNR_RETRY, offer.rnrRetry())
                .set(CmField.REP_SRQ, offer.sharesReceives() ? 1 : 0);
    }

    /** Takes over what a REQ decides, and returns it as the program sees it. */
    Offer adoptRequest(CmMessage request) {
        mtuCode = request.getInt(CmField.REQ_MTU);
        retryCount = request.getInt(CmField.REQ_RETRY_COUNT);
        remoteQp = request.getInt(CmField.REQ_QPN);
        sendPsn = request.getInt(CmField.REQ_STARTING_PSN);
        rnrRetry = request.getInt(CmField.REQ_RNR_RETRY);
        responderResources = request.getInt(CmField.REQ_INITIATOR_DEPTH);
        initiatorDepth = request.getInt(CmField.REQ_RESPONDER_RESOURCES);
        return peerOffer(
                AddressHeader.applicationData(request),
                request.getInt(CmField.REQ_SRQ),
                request.getInt(CmField.REQ_FLOW_CONTROL));
    }

    /** Takes over what a REP decides, and returns it as the program sees it. */
    Offer adoptReply(CmMessage reply) {
        remoteQp = reply.getInt(CmField.REP_QPN);
        sendPsn = reply.getInt(CmField.REP_STARTING_PSN);
        rnrRetry = reply.getInt(CmField.REP_RNR_RETRY);
        responderResources = reply.getInt(CmField.REP_INITIATOR_DEPTH);
        initiatorDepth = reply.getInt(CmField.REP_RESPONDER_RESOURCES);
        // The peer's time to acknowledge adds to the timeout, and both are powers of two.
        int delay = reply.getInt(CmField.REP_TARGET_ACK_DELAY);
        ackTimeout = Math.min(Math.max(ackTimeout, delay) + (Math.abs(ackTimeout - delay) <= 1 ? 1 : 0), 31);
        return peerOffer(reply.privateData(), reply.getInt(CmField.REP_SRQ), reply.getInt(CmField.REP_FLOW_CONTROL));
    }

    private Offer peerOffer(byte[] privateData, int sharesReceives, int flowControl) {
        responderResources = Math.min(responderResources, DeviceLimits.MAX_READ_DEPTH);
        initiatorDepth = Math.min(initiatorDepth, DeviceLimits.MAX_READ_DEPTH);
        return new Offer(
                remoteQp,
                0,
                privateData,
                sharesReceives != 0,
                responderResources,
                initiatorDepth,
                flowControl,
                retryCount,
                rnrRetry);
    }
}
