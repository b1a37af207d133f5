package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.FrameView.Layer;
import io.roce4j.codec.capture.LinkType;

/**
 * Walks from the link layer through any tunnels to the BTH, and notes for {@link FrameView} where each header is and
 * what it says. Each access to a buffer is checked, so headers are read once, in whole words.
 */
final class FrameWalker {
    static final int IPV4_BYTES = 20;
    static final int IPV6_BYTES = 40;
    static final int UDP_BYTES = 8;
    static final int PAUSE_OPCODE = 0x0001;

    private static final long IPV4_MAPPED = 0xFFFFL << Integer.SIZE;
    private static final int PFC_OPCODE = 0x0101;
    private static final int BTH_BYTES = 12;
    private static final int ROCE_PORT = 4791;
    private static final int SFLOW_PORT = 6343;

    private static final int MAX_LAYERS = 192;
    private static final int MAX_VLAN_TAGS = 8;
    private static final Layer[] LAYERS = Layer.values();

    final SflowSamples samples = new SflowSamples();
    private final Wrappers wrappers = new Wrappers(this);
    int[] otherRocePorts = {};
    ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    int layerCount;
    int networkOffset;
    int transportOffset;
    int transportLength;
    boolean udpLengthAgrees;
    boolean frameLengthAgrees;

    /** IPV4, IPV6, GRH or LRH, as the ordinal: storing a reference would cost a GC barrier. */
    int network;

    /** The first eight bytes of the IP header or GRH. */
    long networkStart;

    /** The next eight of an IPv4 header. */
    long ipv4Middle;

    long sourceHigh;
    long sourceLow;
    long destinationHigh;
    long destinationLow;
    int hopLimit;
    long sourceMac;
    long destinationMac;
    int vlanTag;

    /** The UDP source port above the destination port. */
    long ports;

    int tenant;
    int samplingRate;

    /** A hash of the headers so far that say where the frame was seen. */
    long place;

    /** The end of the captured bytes that belong to the current layer. */
    int end;

    /** Where the innermost IP packet ends by its own length field. */
    private int packetEnd;

    /** Where the enclosing layer ended on the wire. */
    long wireEnd;

    int shims;

    int tunnels;

    /** What the walk was like at an sFlow header, from where it goes into each sample. */
    private int layersBeforeSample;

    private int tunnelsBeforeSample;
    private int shimsBeforeSample;
    private long placeBeforeSample;

    /** Each header's offset above its kind. */
    private final long[] layers = new long[MAX_LAYERS];

    Layer layer(int index) {
        return LAYERS[(int) layers[index]];
    }

    int layerOffset(int index) {
        return (int) (layers[index] >>> Integer.SIZE);
    }

    @SuppressWarnings("ReferenceEquality")
    Content walk(LinkType linkType, ByteBuf bytes, int at, int capturedLength, int originalLength) {
        if (buffer != bytes) {
            buffer = bytes;
        }
        end = at + capturedLength;
        wireEnd = (long) at + Math.max(capturedLength, originalLength);
        layerCount = 0;
        place = 0;
        samplingRate = 1;
        tunnels = 0;
        shims = 0;
        samples.clear();
        forgetCarrier();
        return linkType == LinkType.ETHERNET ? ethernet(at) : otherLink(linkType, at);
    }

    /** The network that takes a mirrored frame to its collector says nothing about that frame. */
    void forgetCarrier() {
        sourceMac = -1;
        destinationMac = -1;
        vlanTag = -1;
        ports = -1;
        tenant = 0;
    }

    private Content otherLink(LinkType linkType, int at) {
        return switch (linkType.code()) {
            case 113 -> enter(Layer.LINUX_SLL, at, 16) ? cooked(at, at + 4, at + 14, at + 16) : cut(at + 16);
            case 276 -> enter(Layer.LINUX_SLL2, at, 20) ? cooked(at + 4, at + 10, at, at + 20) : cut(at + 20);
            case 0, 108 -> enter(Layer.LOOPBACK, at, 4) ? anyIp(at + 4) : cut(at + 4);
            case 101, 228, 229 -> anyIp(at);
            case 247 -> localRoute(at);
            default -> Content.UNKNOWN_LINK_TYPE;
        };
    }

    /** Two words cover the direction, the interface and those six of the eight address bytes that are set. */
    private Content cooked(int firstWord, int secondWord, int type, int payload) {
        passPlace(buffer.getLong(firstWord));
        passPlace(buffer.getLong(secondWord));
        return etherType(uint16(type), payload);
    }

    void passPlace(long value) {
        place = (Long.rotateLeft(place, 29) + value + 1) * 0x9E3779B97F4A7C15L;
    }

    /** Notes a header if all of it was captured. */
    boolean enter(Layer layer, int at, int length) {
        if (at + length > end) {
            return false;
        }
        layers[layerCount++] = ((long) at << Integer.SIZE) | layer.ordinal();
        return true;
    }

    Content cut(int neededEnd) {
        return neededEnd <= wireEnd ? Content.CUT_SHORT : Content.MALFORMED;
    }

    Content ethernet(int at) {
        if (!enter(Layer.ETHERNET, at, 14)) {
            return cut(at + 14);
        }
        long sourceAndType = buffer.getLong(at + 6);
        destinationMac = buffer.getLong(at) >>> Short.SIZE;
        sourceMac = sourceAndType >>> Short.SIZE;
        passPlace(destinationMac);
        passPlace(sourceMac);
        return etherType((int) sourceAndType & 0xFFFF, at + 14);
    }

    Content etherType(int type, int at) {
        if (type == 0x0800) {
            return ipv4(at);
        }
        return switch (type) {
            case 0x86DD -> ipv6(at);
            case 0x8100, 0x88A8, 0x9100, 0x9200 -> vlanTags(at);
            case 0x8915 -> grh(at);
            case 0x8808 -> macControl(at);
            case 0x0806 -> payload(at, Content.ARP);
            case 0x88CC -> Content.LLDP;
            default -> wrappers.ofEtherType(type, at);
        };
    }

    private Content vlanTags(int start) {
        for (int at = start; at < start + 4 * MAX_VLAN_TAGS; at += 4) {
            if (!enter(Layer.VLAN, at, 4)) {
                return cut(at + 4);
            }
            int tagAndType = buffer.getInt(at);
            vlanTag = tagAndType >>> Short.SIZE;
            passPlace(vlanTag & 0xFFF);
            int type = tagAndType & 0xFFFF;
            if (type != 0x8100 && type != 0x88A8 && type != 0x9100) {
                return etherType(type, at + 4);
            }
        }
        return Content.TUNNEL_TOO_DEEP;
    }

    /** Notes where a message lies that is no RDMA packet. */
    Content payload(int at, Content content) {
        transportOffset = Math.min(at, end);
        transportLength = end - transportOffset;
        return content;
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

    Content anyIp(int at) {
        if (at >= end) {
            return cut(at + 1);
        }
        return uint8(at) >> 4 == 6 ? ipv6(at) : ipv4(at);
    }

    private Content ipv4(int at) {
        if (at + IPV4_BYTES > end) {
            return cut(at + IPV4_BYTES);
        }
        long start = buffer.getLong(at);
        int headerLength = (int) (start >>> 54) & 0x3C;
        int totalLength = (int) (start >>> 32) & 0xFFFF;
        if (start >>> 60 != 4 || headerLength < IPV4_BYTES || (totalLength != 0 && totalLength < headerLength)) {
            return Content.MALFORMED;
        }
        if (!enter(Layer.IPV4, at, headerLength)) {
            return cut(at + headerLength);
        }
        startPacket(Layer.IPV4, at, start, totalLength);
        int protocol = readIpv4Ends(at);
        return (start & 0x3FFF) == 0
                ? ipPayload(protocol, at + headerLength)
                : fragment(protocol, at + headerLength, (start & 0x1FFF) == 0);
    }

    /** Returns the protocol. */
    private int readIpv4Ends(int at) {
        ipv4Middle = buffer.getLong(at + 8);
        hopLimit = (int) (ipv4Middle >>> 56);
        sourceHigh = 0;
        sourceLow = IPV4_MAPPED | (ipv4Middle & 0xFFFF_FFFFL);
        destinationHigh = 0;
        destinationLow = IPV4_MAPPED | buffer.getUnsignedInt(at + 16);
        return (int) (ipv4Middle >>> 48) & 0xFF;
    }

    /** Reads an IPv6 header or a GRH, and returns its first word. */
    private long readIpv6Ends(int at) {
        long start = buffer.getLong(at);
        hopLimit = (int) start & 0xFF;
        sourceHigh = buffer.getLong(at + 8);
        sourceLow = buffer.getLong(at + 16);
        destinationHigh = buffer.getLong(at + 24);
        destinationLow = buffer.getLong(at + 32);
        return start;
    }

    private Content ipv6(int at) {
        if (at < end && uint8(at) >> 4 != 6) {
            return Content.MALFORMED;
        }
        if (!enter(Layer.IPV6, at, IPV6_BYTES)) {
            return cut(at + IPV6_BYTES);
        }
        long start = readIpv6Ends(at);
        int payloadLength = (int) start >>> Short.SIZE;
        startPacket(Layer.IPV6, at, start, payloadLength == 0 ? 0 : IPV6_BYTES + payloadLength);
        return ipv6Payload((int) (start >> Byte.SIZE) & 0xFF, at + IPV6_BYTES);
    }

    private Content ipv6Payload(int firstHeader, int start) {
        int next = firstHeader;
        int at = start;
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
    private void startPacket(Layer layer, int at, long start, int length) {
        network = layer.ordinal();
        networkOffset = at;
        networkStart = start;
        ports = -1;
        packetEnd = length == 0 ? (int) Math.min(wireEnd, Integer.MAX_VALUE) : at + length;
        frameLengthAgrees = packetEnd <= wireEnd;
        end = Math.min(end, packetEnd);
        wireEnd = packetEnd;
    }

    /** The first fragment of a tunnel's packet still holds the inner headers, like a frame cut by the snap length. */
    private Content fragment(int protocol, int at, boolean isFirst) {
        boolean inUdp = protocol == 17 && at + UDP_BYTES <= end && Wrappers.isTunnel(uint16(at + 2));
        if (!isFirst || !(protocol == 47 || inUdp)) {
            return Content.IP_FRAGMENT;
        }
        wireEnd = Integer.MAX_VALUE;
        return ipPayload(protocol, at);
    }

    Content ipPayload(int protocol, int at) {
        if (protocol == 17) {
            return udp(at);
        }
        return switch (protocol) {
            case 6 -> payload(at, Content.TCP);
            case 1, 58 -> payload(at, Content.ICMP);
            default -> wrappers.ofIpProtocol(protocol, at);
        };
    }

    /** Returns false if it is one too many. */
    boolean openTunnel() {
        passPlace(sourceHigh);
        passPlace(sourceLow);
        passPlace(destinationHigh);
        passPlace(destinationLow);
        return ++tunnels <= FrameView.MAX_TUNNEL_DEPTH;
    }

    private boolean isOtherRocePort(int port) {
        for (int other : otherRocePorts) {
            if (other == port) {
                return true;
            }
        }
        return false;
    }

    private Content udp(int at) {
        if (!enter(Layer.UDP, at, UDP_BYTES)) {
            return cut(at + UDP_BYTES);
        }
        long header = buffer.getLong(at);
        ports = header >>> Integer.SIZE;
        if ((ports & 0xFFFF) != ROCE_PORT && !isOtherRocePort((int) ports & 0xFFFF)) {
            return otherUdp((int) ports & 0xFFFF, at + UDP_BYTES);
        }
        int byUdp = (int) header >>> Short.SIZE;
        int byIp = packetEnd - at;
        udpLengthAgrees = byUdp == byIp || (byUdp == 0 && byIp > 0xFFFF);
        int length = byUdp < UDP_BYTES ? byIp : Math.min(byUdp, byIp);
        return transport(at + UDP_BYTES, length - UDP_BYTES, Content.ROCE_V2);
    }

    private Content otherUdp(int port, int at) {
        if (Wrappers.isTunnel(port)) {
            return wrappers.ofUdpPort(port, at);
        }
        if (port == SFLOW_PORT && !samples.isOpen() && samples.open(buffer, at, end)) {
            if (!openTunnel()) {
                samples.clear();
                return Content.TUNNEL_TOO_DEEP;
            }
            enter(Layer.SFLOW, at, 0);
            tunnelsBeforeSample = tunnels;
            shimsBeforeSample = shims;
            layersBeforeSample = layerCount;
            placeBeforeSample = place;
            return nextSample();
        }
        return payload(at, Content.OTHER_UDP);
    }

    Content nextSample() {
        SflowSamples.Sample sample = samples.next(buffer);
        layerCount = layersBeforeSample;
        place = placeBeforeSample;
        tunnels = tunnelsBeforeSample;
        shims = shimsBeforeSample;
        forgetCarrier();
        end = sample.end();
        wireEnd = sample.frame() + sample.frameLength();
        samplingRate = sample.rate();
        enter(Layer.SFLOW_SAMPLE, sample.offset(), 0);
        passPlace(sample.source());
        return sample.isEthernet() ? ethernet(sample.frame()) : anyIp(sample.frame());
    }

    private Content grh(int at) {
        if (!enter(Layer.GRH, at, IPV6_BYTES)) {
            return cut(at + IPV6_BYTES);
        }
        long start = readIpv6Ends(at);
        int payloadLength = (int) start >>> Short.SIZE;
        startPacket(Layer.GRH, at, start, IPV6_BYTES + payloadLength);
        udpLengthAgrees = true;
        return transport(at + IPV6_BYTES, payloadLength, Content.ROCE_V1);
    }

    /** Native InfiniBand. The LRH's length counts words from itself through the ICRC, and leaves out the VCRC. */
    private Content localRoute(int at) {
        if (!enter(Layer.LRH, at, LocalRoute.BYTES)) {
            return cut(at + LocalRoute.BYTES);
        }
        long header = buffer.getLong(at);
        int next = (int) (header >>> 48) & 3;
        int length = 4 * ((int) (header >>> 16) & 0x7FF);
        int headers = LocalRoute.BYTES + (next == LocalRoute.NEXT_GRH ? IPV6_BYTES : 0);
        if (next < LocalRoute.NEXT_BTH) {
            return Content.OTHER_ETHERNET;
        }
        if (length < headers) {
            return Content.MALFORMED;
        }
        startPacket(Layer.LRH, at, 0, length);
        hopLimit = 0;
        udpLengthAgrees = true;
        if (next == LocalRoute.NEXT_GRH) {
            if (!enter(Layer.GRH, at + LocalRoute.BYTES, IPV6_BYTES)) {
                return cut(at + headers);
            }
            network = Layer.GRH.ordinal();
            networkOffset = at + LocalRoute.BYTES;
            networkStart = readIpv6Ends(networkOffset);
            udpLengthAgrees = (int) networkStart >>> Short.SIZE == length - headers;
        }
        sourceHigh = FrameView.LID_PREFIX;
        sourceLow = header & 0xFFFF;
        destinationHigh = FrameView.LID_PREFIX;
        destinationLow = (header >>> Integer.SIZE) & 0xFFFF;
        return transport(at + headers, length - headers, Content.INFINIBAND);
    }

    private Content transport(int at, int length, Content version) {
        transportOffset = at;
        transportLength = length;
        return at + Math.min(length, BTH_BYTES) > end ? Content.CUT_SHORT : version;
    }

    int uint8(int at) {
        return buffer.getByte(at) & 0xFF;
    }

    int uint16(int at) {
        return buffer.getUnsignedShort(at);
    }
}
