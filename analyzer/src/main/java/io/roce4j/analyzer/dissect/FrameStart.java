package io.roce4j.analyzer.dissect;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What bytes without a link type turn out to start with.
 *
 * @param frame all of the bytes, as that kind of frame
 * @param length how many of them the headers claim, or {@link #UNKNOWN}
 * @param isWholeRoce it is an Ethernet frame with all of a RoCE packet
 */
record FrameStart(StoredFrame frame, int length, boolean isWholeRoce) {
    static final int UNKNOWN = -1;

    private static final long PREAMBLE = 0x55555555555555D5L;
    private static final int GRH_NEXT_HEADER = 0x1B;
    private static final int ARP_BYTES = 28;
    private static final int ARP_FOR_IPV4_ON_ETHERNET = 0x0001_0800;
    private static final int PFC_BYTES = 20;

    /** A bare GRH has no link type of its own. */
    private static final byte[] ROCE_V1_ETHERNET = HexFormat.of().parseHex("0000000000000000000000008915");

    private static final Set<Content> IMPLAUSIBLE =
            Set.of(Content.OTHER_ETHERNET, Content.MALFORMED, Content.CUT_SHORT);
    private static final Set<Content> USUAL_IN_IP = Set.of(Content.TCP, Content.OTHER_UDP, Content.ICMP);

    /** Returns null if they are no Ethernet frame, IP packet or GRH. A reading that finds RoCE wins. */
    static @Nullable FrameStart of(ByteBuf all, FrameView view) {
        int skipped = all.capacity() > Long.BYTES && all.getLong(0) == PREAMBLE ? Long.BYTES : 0;
        ByteBuf bytes = all.slice(skipped, all.capacity() - skipped);
        StoredFrame ethernet = StoredFrame.of(LinkType.ETHERNET, 0, bytes);
        boolean grh = bytes.capacity() > 6 && bytes.getByte(0) >> 4 == 6 && bytes.getByte(6) == GRH_NEXT_HEADER;
        StoredFrame bare = grh
                ? StoredFrame.of(
                        LinkType.ETHERNET, 0, Unpooled.wrappedBuffer(Unpooled.wrappedBuffer(ROCE_V1_ETHERNET), bytes))
                : StoredFrame.of(LinkType.RAW, 0, bytes);
        for (StoredFrame reading : List.of(ethernet, bare)) {
            Content content = view.wrap(reading);
            if (content.isRoce()) {
                return found(reading, all, view, content);
            }
        }
        Content content = view.wrap(ethernet);
        if (content == Content.ARP ? isArp(view) : !IMPLAUSIBLE.contains(content)) {
            return found(ethernet, all, view, content);
        }
        content = view.wrap(bare);
        return USUAL_IN_IP.contains(content) && view.frameLengthAgrees() ? found(bare, all, view, content) : null;
    }

    private static boolean isArp(FrameView view) {
        return view.capturedTransportLength() >= ARP_BYTES
                && view.buffer().getInt(view.transportOffset()) == ARP_FOR_IPV4_ON_ETHERNET;
    }

    private static FrameStart found(StoredFrame frame, ByteBuf all, FrameView view, Content content) {
        int end = content == Content.ARP ? view.transportOffset() + ARP_BYTES : endOfOutermostPacket(view);
        return new FrameStart(
                frame,
                end == UNKNOWN ? UNKNOWN : end + all.capacity() - frame.capturedLength(),
                content.isRoce() && view.frameLengthAgrees() && frame.linkType().equals(LinkType.ETHERNET));
    }

    private static int endOfOutermostPacket(FrameView view) {
        for (int i = 0; i < view.layerCount(); i++) {
            int at = view.layerOffset(i);
            int length = switch (view.layer(i)) {
                case IPV4 -> view.buffer().getUnsignedShort(at + 2);
                case IPV6, GRH -> 40 + view.buffer().getUnsignedShort(at + 4);
                case MAC_CONTROL -> PFC_BYTES;
                default -> 0;
            };
            if (length > 0) {
                return at + length;
            }
        }
        return UNKNOWN;
    }
}
