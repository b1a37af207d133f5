package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Rule;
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

    int queueKey;
    int partitionKey;
    int version;
    int padCount;

    /** Set for a packet to QP 1. */
    public @Nullable CmMessage cm;

    /** Set if the ICRC is bad. */
    @Nullable
    IcrcFault icrcFault;

    /** Set if it is {@link #MALFORMED}. */
    @Nullable
    Rule broken;

    Packet copyWhole() {
        Packet copy = new Packet();
        copy.copyHeaders(this);
        copy.sourceHigh = sourceHigh;
        copy.sourceLow = sourceLow;
        copy.destinationHigh = destinationHigh;
        copy.destinationLow = destinationLow;
        copy.destinationQp = destinationQp;
        copy.sourceQp = sourceQp;
        copy.queueKey = queueKey;
        copy.partitionKey = partitionKey;
        copy.version = version;
        copy.padCount = padCount;
        copy.cm = cm;
        copy.icrcFault = icrcFault;
        copy.broken = broken;
        return copy;
    }
}
