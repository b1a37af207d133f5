package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView;

/** What lies below a packet's IP header. Each field is -1 where the link layer has none. */
public record LinkData(long sourceMac, long destinationMac, int vlan, int priority) {
    public static final LinkData UNKNOWN = new LinkData(-1, -1, -1, -1);

    public static LinkData of(FrameView frame) {
        return new LinkData(frame.sourceMac(), frame.destinationMac(), frame.vlanId(), frame.vlanPriority());
    }
}
