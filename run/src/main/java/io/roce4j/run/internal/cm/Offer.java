package io.roce4j.run.internal.cm;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Response;
import io.roce4j.transport.QueuePair;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What one side says of its queue pair: {@code struct rdma_ucm_conn_param}.
 *
 * @param responderResources the READs and atomics that the program which sees this is to serve
 * @param initiatorDepth those that it may have outstanding
 */
@SuppressWarnings("ArrayRecordComponent") // Offers are never compared.
record Offer(
        int qpNumber,
        int qkey,
        byte[] privateData,
        boolean sharesReceives,
        int responderResources,
        int initiatorDepth,
        int flowControl,
        int retryCount,
        int rnrRetry) {
    private static final int PRIVATE_ROOM = 256;
    private static final int MOST_RETRIES = 7;

    /** Returns null where the program marked the parameters as absent. */
    static @Nullable Offer read(Command in) {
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

    /** Returns an offer of nothing but private data. */
    static Offer of(byte[] privateData) {
        return new Offer(0, 0, privateData, false, 0, 0, 0, 0, 0);
    }

    void write(Response out) {
        writePrivateData(out.u32(qpNumber).u32(qkey));
        out.u8(sharesReceives ? 1 : 0)
                .u8(responderResources)
                .u8(initiatorDepth)
                .u8(flowControl)
                .u8(retryCount)
                .u8(rnrRetry);
    }

    Response writePrivateData(Response out) {
        return out.bytes(Arrays.copyOf(privateData, PRIVATE_ROOM)).u8(privateData.length);
    }
}
