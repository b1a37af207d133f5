package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.FrameView.Layer;
import io.roce4j.codec.capture.LinkType;

/** Walks from the link layer through any tunnels to the BTH, and notes where each header is for {@link FrameView}. */
final class FrameWalker {
    static final int IPV4_BYTES = 20;
    static final int IPV6_BYTES = 40;
    static final int UDP_BYTES = 8;
    static final int GRE_CHECKSUM = 0x8000;
    static final int GRE_KEY = 0x2000;
    static final int PAUSE_OPCODE = 0x0001;

    private static final int GRE_SEQUENCE = 0x1000;
    private static final int GRE_ROUTING_OR_VERSION = 0x4007;
    private static final int PFC_OPCODE = 0x0101;
    private static final int BTH_BYTES = 12;
    private static final int ROCE_PORT = 4791;
    private static final int VXLAN_PORT = 4789;
    private static final int LINUX_VXLAN_PORT = 8472;
    private static final int MAX_LAYERS = 64;
    private static final int MAX_VLAN_TAGS = 8;
    private static final Layer[] LAYERS = Layer.values();

    ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    int layerCount;
    int networkOffset;
    int transportOffset;
    int transportLength;
    boolean ipv6;
    boolean udpLengthAgrees;
    boolean frameLengthAgrees;

    /** The end of the captured bytes that belong to the current layer. */
    int end;

    /** Where the innermost IP packet ends by its own length field. */
    private int packetEnd;

    /** Where the enclosing layer ended on the wire. */
    private long wireEnd;

    private int tunnels;
    private final byte[] layers = new byte[MAX_LAYERS];
    private final int[] layerOffsets = new int[MAX_LAYERS];

    Layer layer(int index) {
        return LAYERS[layers[index]];
    }

    int layerOffset(int index) {
        return layerOffsets[index];
    }

    Content walk(LinkType linkType, ByteBuf bytes, int at, int capturedLength, int originalLength) {
        buffer = bytes;
        end = at + capturedLength;
        wireEnd = (long) at + Math.max(capturedLength, originalLength);
        layerCount = 0;
        tunnels = 0;
        return switch (linkType.code()) {
            case 1 -> ethernet(at);
            case 113 -> enter(Layer.LINUX_SLL, at, 16) ? etherType(uint16(at + 14), at + 16) : cut(at + 16);
            case 276 -> enter(Layer.LINUX_SLL2, at, 20) ? etherType(uint16(at), at + 20) : cut(at + 20);
            case 0, 108 -> enter(Layer.LOOPBACK, at, 4) ? anyIp(at + 4) : cut(at + 4);
            case 101, 228, 229 -> anyIp(at);
            default -> Content.UNKNOWN_LINK_TYPE;
        };
    }

    /** Notes a header if all of it was captured. */
    private boolean enter(Layer layer, int at, int length) {
        if (at + length > end) {
            return false;
        }
        layers[layerCount] = (byte) layer.ordinal();
        layerOffsets[layerCount++] = at;
        return true;
    }

    private Content cut(int neededEnd) {
        return neededEnd <= wireEnd ? Content.CUT_SHORT : Content.MALFORMED;
    }

    private Content ethernet(int at) {
        return enter(Layer.ETHERNET, at, 14) ? etherType(uint16(at + 12), at + 14) : cut(at + 14);
    }

    private Content etherType(int outerType, int start) {
        int type = outerType;
        int at = start;
        while (type == 0x8100 || type == 0x88A8 || type == 0x9100) {
            if (at - start == 4 * MAX_VLAN_TAGS) {
                return Content.TUNNEL_TOO_DEEP;
            }
            if (!enter(Layer.VLAN, at, 4)) {
                return cut(at + 4);
            }
            type = uint16(at + 2);
            at += 4;
        }
        return switch (type) {
            case 0x0800 -> ipv4(at);
            case 0x86DD -> ipv6(at);
            case 0x8915 -> grh(at);
            case 0x8808 -> macControl(at);
            case 0x0806 -> Content.ARP;
            case 0x88CC -> Content.LLDP;
            default -> Content.OTHER_ETHERNET;
        };
    }

    private Content macControl(int at) {
        if (at + 2 > end) {
            return cut(at + 2);
        }
        return switch (uint16(at)) {
            case PAUSE_OPCODE -> enter(Layer.MAC_CONTROL, at, 4) ? Content.PAUSE : cut(at + 4);
            case PFC_OPCODE -> enter(Layer.MAC_CONTROL, at, 20) ? Content.PFC : cut(at + 20);
            default -> Content.OTHER_ETHERNET;
        };
    }

    private Content anyIp(int at) {
        if (at >= end) {
            return cut(at + 1);
        }
        return uint8(at) >> 4 == 6 ? ipv6(at) : ipv4(at);
    }

    private Content ipv4(int at) {
        if (at + IPV4_BYTES > end) {
            return cut(at + IPV4_BYTES);
        }
        int first = buffer.getInt(at);
        int headerLength = (first >> 22) & 0x3C;
        int totalLength = first & 0xFFFF;
        if (first >>> 28 != 4 || headerLength < IPV4_BYTES || (totalLength != 0 && totalLength < headerLength)) {
            return Content.MALFORMED;
        }
        if (!enter(Layer.IPV4, at, headerLength)) {
            return cut(at + headerLength);
        }
        startPacket(at, false, totalLength);
        int fragmentToProtocol = buffer.getInt(at + 6);
        int fragment = fragmentToProtocol >>> 16;
        int protocol = fragmentToProtocol & 0xFF;
        return (fragment & 0x3FFF) == 0
                ? ipPayload(protocol, at + headerLength)
                : fragment(protocol, at + headerLength, (fragment & 0x1FFF) == 0);
    }

    private Content ipv6(int start) {
        if (start < end && uint8(start) >> 4 != 6) {
            return Content.MALFORMED;
        }
        if (!enter(Layer.IPV6, start, IPV6_BYTES)) {
            return cut(start + IPV6_BYTES);
        }
        int payloadLength = uint16(start + 4);
        startPacket(start, true, payloadLength == 0 ? 0 : IPV6_BYTES + payloadLength);
        int next = uint8(start + 6);
        int at = start + IPV6_BYTES;
        // Hop-by-hop, routing, fragment and destination options.
        while (next == 0 || next == 43 || next == 44 || next == 60) {
            if (at + 8 > end) {
                return cut(at + 8);
            }
            if (next == 44 && (uint16(at + 2) & 0xFFF9) != 0) {
                return fragment(uint8(at), at + 8, uint16(at + 2) >> 3 == 0);
            }
            int length = next == 44 ? 8 : 8 + 8 * uint8(at + 1);
            next = uint8(at);
            at += length;
        }
        return ipPayload(next, at);
    }

    /** A length of 0 is what Linux writes in an offloaded packet above 64 KiB, and stands for the rest of the frame. */
    private void startPacket(int at, boolean isIpv6, int length) {
        networkOffset = at;
        ipv6 = isIpv6;
        packetEnd = length == 0 ? (int) Math.min(wireEnd, Integer.MAX_VALUE) : at + length;
        frameLengthAgrees = packetEnd <= wireEnd;
        end = Math.min(end, packetEnd);
        wireEnd = packetEnd;
    }

    /** The first fragment of a tunnel's packet still holds the inner headers, like a frame cut by the snap length. */
    private Content fragment(int protocol, int at, boolean isFirst) {
        boolean vxlan = protocol == 17 && at + UDP_BYTES <= end && isVxlan(uint16(at + 2));
        if (!isFirst || !(protocol == 47 || vxlan)) {
            return Content.IP_FRAGMENT;
        }
        wireEnd = Integer.MAX_VALUE;
        return ipPayload(protocol, at);
    }

    private Content ipPayload(int protocol, int at) {
        return switch (protocol) {
            case 17 -> udp(at);
            case 6 -> Content.TCP;
            case 1, 58 -> Content.ICMP;
            case 47 -> gre(at);
            case 4, 41 -> tooDeep() ? Content.TUNNEL_TOO_DEEP : anyIp(at);
            default -> Content.OTHER_IP;
        };
    }

    private boolean tooDeep() {
        return ++tunnels > FrameView.MAX_TUNNEL_DEPTH;
    }

    private static boolean isVxlan(int port) {
        return port == VXLAN_PORT || port == LINUX_VXLAN_PORT;
    }

    private Content udp(int at) {
        if (!enter(Layer.UDP, at, UDP_BYTES)) {
            return cut(at + UDP_BYTES);
        }
        int portAndLength = buffer.getInt(at + 2);
        int port = portAndLength >>> 16;
        if (port == ROCE_PORT) {
            int byUdp = portAndLength & 0xFFFF;
            int byIp = packetEnd - at;
            udpLengthAgrees = byUdp == byIp || (byUdp == 0 && byIp > 0xFFFF);
            int length = byUdp < UDP_BYTES ? byIp : Math.min(byUdp, byIp);
            return transport(at + UDP_BYTES, length - UDP_BYTES, Content.ROCE_V2);
        }
        return isVxlan(port) ? vxlan(at + UDP_BYTES) : Content.OTHER_UDP;
    }

    private Content grh(int at) {
        if (!enter(Layer.GRH, at, IPV6_BYTES)) {
            return cut(at + IPV6_BYTES);
        }
        int payloadLength = uint16(at + 4);
        startPacket(at, true, IPV6_BYTES + payloadLength);
        udpLengthAgrees = true;
        return transport(at + IPV6_BYTES, payloadLength, Content.ROCE_V1);
    }

    private Content transport(int at, int length, Content version) {
        transportOffset = at;
        transportLength = length;
        return at + Math.min(length, BTH_BYTES) > end ? Content.CUT_SHORT : version;
    }

    private Content vxlan(int at) {
        if (tooDeep()) {
            return Content.TUNNEL_TOO_DEEP;
        }
        return enter(Layer.VXLAN, at, 8) ? ethernet(at + 8) : cut(at + 8);
    }

    private Content gre(int at) {
        if (at + 4 > end) {
            return cut(at + 4);
        }
        int flags = uint16(at);
        if ((flags & GRE_ROUTING_OR_VERSION) != 0) {
            return Content.OTHER_IP;
        }
        if (tooDeep()) {
            return Content.TUNNEL_TOO_DEEP;
        }
        int inner = at + 4 + 4 * Integer.bitCount(flags & (GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE));
        if (!enter(Layer.GRE, at, inner - at)) {
            return cut(inner);
        }
        int type = uint16(at + 2);
        return switch (type) {
            case 0x6558 -> ethernet(inner);
            // Without a sequence number this is ERSPAN I, which has no header of its own.
            case 0x88BE -> (flags & GRE_SEQUENCE) == 0 ? ethernet(inner) : erspan(Layer.ERSPAN_II, inner, 8);
            case 0x22EB -> erspan(Layer.ERSPAN_III, inner, 12);
            default -> etherType(type, inner);
        };
    }

    private Content erspan(Layer version, int at, int length) {
        if (!enter(version, at, length)) {
            return cut(at + length);
        }
        boolean truncatedBySwitch = (uint16(at + 2) & 0x0400) != 0;
        if (truncatedBySwitch) {
            wireEnd = Integer.MAX_VALUE;
        }
        if (version == Layer.ERSPAN_II) {
            return ethernet(at + length);
        }
        int flags = uint16(at + 10);
        int inner = at + length + ((flags & 1) == 0 ? 0 : 8);
        boolean carriesIp = ((flags >> 10) & 0x1F) == 2;
        return carriesIp ? anyIp(inner) : ethernet(inner);
    }

    private int uint8(int at) {
        return buffer.getByte(at) & 0xFF;
    }

    private int uint16(int at) {
        return buffer.getUnsignedShort(at);
    }
}
