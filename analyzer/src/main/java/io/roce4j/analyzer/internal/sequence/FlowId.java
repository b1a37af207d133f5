package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.PacketView;

/**
 * A flow: the packets from one host to one QP of another, within one life of that QP.
 *
 * @param sourceQp only datagrams name it; 0 otherwise
 * @param earlierLife the connection that this QP had before, with no CM exchange since, or 0
 */
public record FlowId(Address source, Address destination, int destinationQp, int sourceQp, int earlierLife) {
    /** QP 0 and QP 1 are no connections of their own. */
    public boolean isManagement() {
        return destinationQp <= PacketView.MANAGEMENT_QP;
    }
}
