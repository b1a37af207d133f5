package io.roce4j.transport.internal.cm;

/**
 * What one side says of its queue pair, as in {@code struct rdma_conn_param}.
 *
 * @param responderResources the READs and atomics that the side which holds this offer is to serve
 * @param initiatorDepth those that it may have outstanding
 * @param rnrRetry the count that the receiver of the message is to use
 */
@SuppressWarnings("ArrayRecordComponent") // Offers are never compared.
public record Offer(
        int qpNumber,
        int qkey,
        byte[] privateData,
        boolean sharesReceives,
        int responderResources,
        int initiatorDepth,
        int flowControl,
        int retryCount,
        int rnrRetry) {
    /** Returns an offer of nothing but private data. */
    public static Offer of(byte[] privateData) {
        return ofDatagrams(0, 0, privateData);
    }

    /** Returns the offer of a UD queue pair. */
    public static Offer ofDatagrams(int qpNumber, int qkey, byte[] privateData) {
        return new Offer(qpNumber, qkey, privateData, false, 0, 0, 0, 0, 0);
    }
}
