package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;

/**
 * Makes {@link Sighting#place}, alike for both decoders. IP straight behind Ethernet with at most one VLAN tag needs no
 * {@link FrameView} for that, only the frame's first eight bytes, {@code linkStart}, and the next, {@code linkEnd}.
 */
final class Place {
    static final int IPV4 = 0x0800;

    private static final int ETHERNET = LinkType.ETHERNET.code();
    private static final int IPV6 = 0x86DD;
    private static final int VLAN = 0x8100;
    private static final long PRIORITY_BITS = 0xF000;
    private static final int UNTAGGED_BYTES = 14;
    private static final int TAGGED_BYTES = 18;

    private Place() {}

    static int of(int pathTag, int interfaceId, int hopLimit) {
        return pathTag + (interfaceId << Byte.SIZE) + hopLimit;
    }

    static int of(Frame frame, FrameView roce) {
        ByteBuf bytes = frame.buffer();
        long linkEnd = bytes.getLong(frame.offset() + Long.BYTES);
        int ip = frame.offset() + ethernetLength(linkEnd);
        boolean straight = ip == roce.networkOffset() && isIpOverEthernet(frame, bytes.getUnsignedShort(ip - 2));
        int pathTag = straight ? tagOfEthernet(bytes.getLong(frame.offset()), linkEnd) : roce.pathTag();
        return of(pathTag, frame.interfaceId(), roce.hopLimit());
    }

    static int ethernetLength(long linkEnd) {
        return isTagged(linkEnd) ? TAGGED_BYTES : UNTAGGED_BYTES;
    }

    static boolean isIpOverEthernet(Frame frame, int etherType) {
        return (etherType == IPV4 || etherType == IPV6) && frame.linkType().code() == ETHERNET;
    }

    static int tagOfEthernet(long linkStart, long linkEnd) {
        long ignored = isTagged(linkEnd) ? PRIORITY_BITS : 0xFFFF;
        return (int) (Address.mix(Address.mix(0, linkStart), linkEnd & ~ignored) >>> Integer.SIZE);
    }

    private static boolean isTagged(long linkEnd) {
        return (char) (linkEnd >>> Short.SIZE) == VLAN;
    }
}
