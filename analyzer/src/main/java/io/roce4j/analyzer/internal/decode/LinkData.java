package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView;

/** What lies below a packet's IP header. Each field is -1 where the link layer has none.
 *
 * @param routed its hop limit is none that a sender starts with, so the source is a router's
 */
public record LinkData(long sourceMac, long destinationMac, int vlan, int priority, boolean routed) {
    public static final LinkData UNKNOWN = new LinkData(-1, -1, -1, -1, false);

    public static LinkData of(FrameView frame) {
        int hops = frame.hopLimit();
        return new LinkData(
                frame.sourceMac(),
                frame.destinationMac(),
                frame.vlanId(),
                frame.vlanPriority(),
                hops != 255 && Integer.bitCount(hops) > 1);
    }
}
