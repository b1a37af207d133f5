package io.roce4j.run.internal.cm;

import io.roce4j.codec.Mtu;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.internal.cm.Offer;
import java.net.InetAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The C forms of what the two sides of a connection tell each other, and of what follows from it for a queue pair. */
final class Parameters {
    static final int PRIVATE_ROOM = 256;

    private static final int MOST_RETRIES = 7;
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

    private Parameters() {}

    /** Reads {@code struct rdma_ucm_conn_param}, or returns null where the program marked it as absent. */
    static @Nullable Offer readOffer(Command in) {
        int qpNumber = in.u32() & QueuePair.MULTICAST_QP;
        int qkey = in.u32();
        byte[] data = Arrays.copyOf(in.bytes(PRIVATE_ROOM), in.u8());
        Offer offer = new Offer(
                qpNumber,
                qkey,
                data,
                in.u8() != 0,
                in.u8(),
                in.u8(),
                Math.min(in.u8(), 1),
                Math.min(in.u8(), MOST_RETRIES),
                Math.min(in.u8(), MOST_RETRIES));
        return in.u8() != 0 ? offer : null;
    }

    /** Writes {@code struct rdma_ucm_conn_param}. */
    static void writeOffer(Response out, Offer offer) {
        writePrivateData(out.u32(offer.qpNumber()).u32(offer.qkey()), offer);
        out.u8(offer.sharesReceives() ? 1 : 0).u8(offer.responderResources()).u8(offer.initiatorDepth());
        out.u8(offer.flowControl()).u8(offer.retryCount()).u8(offer.rnrRetry());
    }

    /** Writes {@code struct rdma_ucm_ud_param}. */
    static void writeDatagramOffer(Response out, Offer offer, InetAddress address, int trafficClass) {
        writePrivateData(
                Addressing.writeAddressVector(out.u32(offer.qpNumber()).u32(offer.qkey()), address, trafficClass),
                offer);
    }

    /** Writes {@code struct ib_uverbs_qp_attr}: what the program passes to {@code ibv_modify_qp} to reach {@code state}. */
    static void writeQpAttributes(Response out, CmId id, QpState state) {
        QpAttributes agreed = new QpAttributes()
                .path(AddressVector.to(id.port().address()))
                .pathMtu(id.port().mtu())
                .receivePsn(0)
                .sendPsn(0)
                .destinationQp(0)
                .readDepth(0)
                .responderReadDepth(0)
                .timeout(0)
                .retryCount(0)
                .rnrRetry(0);
        id.exchange().ifPresent(exchange -> agreed.setAll(exchange.agreed()));
        id.ackTimeout.ifPresent(agreed::timeout);
        boolean connecting = id.exchange().isPresent();
        Errno.require(
                state == QpState.INIT || (connecting && (state == QpState.RTR || state == QpState.RTS)),
                "the id has no attributes for this state");
        int init = id.datagram ? INIT_DATAGRAM : INIT_CONNECTED;
        out.u32(state == QpState.INIT ? init : state == QpState.RTR ? READY_TO_RECEIVE : READY_TO_SEND);
        out.u32(state.code()).u32(0).u32(Mtu.code(agreed.pathMtu())).u32(0).u32(ConnectionManager.DATAGRAM_QKEY);
        out.u32(agreed.receivePsn()).u32(agreed.sendPsn()).u32(agreed.destinationQp());
        out.u32(!connecting ? 0 : REMOTE_WRITE | (agreed.responderReadDepth() > 0 ? REMOTE_READ_AND_ATOMIC : 0));
        Addressing.writeAddressVector(out, agreed.path().destination(), id.trafficClass);
        out.skip(ALTERNATE_PATH_AND_CAPACITY).u16(0).u16(0).u8(0).u8(0); // pkey_index to sq_draining
        out.u8(agreed.readDepth())
                .u8(agreed.responderReadDepth())
                .u8(MIN_RNR_TIMER)
                .u8(Port.NUMBER);
        out.u8(agreed.timeout()).u8(agreed.retryCount()).u8(agreed.rnrRetry());
    }

    private static void writePrivateData(Response out, Offer offer) {
        out.bytes(Arrays.copyOf(offer.privateData(), PRIVATE_ROOM)).u8(offer.privateData().length);
    }
}
