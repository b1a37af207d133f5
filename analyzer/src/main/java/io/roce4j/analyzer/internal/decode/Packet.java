package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.cm.CmMessage;
import org.jspecify.annotations.Nullable;

/** All that the decoding stage hands to the tracking stage about one RoCE packet. */
public final class Packet extends Headers {
    public long sourceHigh;
    public long sourceLow;
    public long destinationHigh;
    public long destinationLow;

    /** -1 if the packet is too short to have one. */
    public int destinationQp;

    /** From the DETH; 0 without one. */
    public int sourceQp;

    public int queueKey;
    public int partitionKey;
    public int version;
    public int padCount;

    /** Set for a packet to QP 1. */
    public @Nullable CmMessage cm;

    /** Set if the ICRC is bad. */
    public @Nullable IcrcFault icrcFault;
}
