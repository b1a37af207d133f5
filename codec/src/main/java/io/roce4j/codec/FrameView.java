package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import java.util.Objects;

/**
 * Finds the RoCE packet in a captured frame, behind any link layer, VLAN tags and tunnels. One view is reused for every
 * frame and allocates nothing. No bytes make {@code wrap} throw.
 *
 * <p>The accessors of the network and transport layers describe the innermost packet, and have a meaning only after
 * {@code wrap} returned a content that {@link Content#isRoce() is RoCE}. The addresses also have one for TCP, ICMP and
 * other UDP. Offsets are indexes into {@link #buffer()}.
 */
public final class FrameView {
    /** How many tunnels, one inside another, are opened. */
    public static final int MAX_TUNNEL_DEPTH = 4;

    private static final long IPV4_MAPPED = 0xFFFFL << Integer.SIZE;

    private final FrameWalker walker = new FrameWalker();

    /** What a frame turns out to carry. */
    public enum Content {
        /** UDP to port 4791. The BTH was captured, unless the packet itself is too short for one. */
        ROCE_V2("RoCEv2"),
        /** EtherType 0x8915. The BTH was captured, unless the packet itself is too short for one. */
        ROCE_V1("RoCEv1"),
        /** A pause for some of the eight priorities. */
        PFC("PFC pause"),
        /** A pause for the whole link. */
        PAUSE("Ethernet pause"),
        /** Address resolution. */
        ARP("ARP"),
        /** Link layer discovery. */
        LLDP("LLDP"),
        /** TCP over either IP version. */
        TCP("TCP"),
        /** UDP that is neither RoCE nor a tunnel. */
        OTHER_UDP("UDP to other ports than 4791"),
        /** ICMP or ICMPv6. */
        ICMP("ICMP"),
        /** A piece of an IP packet; RoCE forbids fragmentation. */
        IP_FRAGMENT("IP fragment"),
        /** Any other IP protocol. */
        OTHER_IP("other IP"),
        /** Any other EtherType. */
        OTHER_ETHERNET("not IP"),
        /** The capture ends before the end of the BTH, or before it is known whether there is one. */
        CUT_SHORT("cut short inside its headers"),
        /** A header below RoCE is impossible, or longer than the frame was. */
        MALFORMED("malformed link or IP header"),
        /** More than {@link #MAX_TUNNEL_DEPTH} tunnels, or more than eight VLAN tags in a row. */
        TUNNEL_TOO_DEEP("tunnels nested too deeply"),
        /** A link type that is not one of the constants of {@link LinkType}. */
        UNKNOWN_LINK_TYPE("unsupported link type");

        private final String description;

        Content(String description) {
            this.description = description;
        }

        /** Returns true for either version of RoCE. */
        public boolean isRoce() {
            return this == ROCE_V2 || this == ROCE_V1;
        }

        /** Returns a few words for people. */
        public String description() {
            return description;
        }
    }

    /** A kind of header before the BTH. */
    public enum Layer {
        /** Two addresses and an EtherType. */
        ETHERNET,
        /** The tag control field and the EtherType after it. */
        VLAN,
        /** Linux cooked capture, version 1. */
        LINUX_SLL,
        /** Linux cooked capture, version 2. */
        LINUX_SLL2,
        /** The address family of BSD loopback. */
        LOOPBACK,
        /** A pause or PFC message. */
        MAC_CONTROL,
        /** IPv4 with its options. */
        IPV4,
        /** The fixed IPv6 header. */
        IPV6,
        /** The global route header of RoCEv1. */
        GRH,
        /** UDP. */
        UDP,
        /** VXLAN. */
        VXLAN,
        /** GRE with its optional fields. */
        GRE,
        /** ERSPAN type II. */
        ERSPAN_II,
        /** ERSPAN type III. */
        ERSPAN_III
    }

    /** Creates a view of nothing. */
    public FrameView() {}

    /** Looks at a frame, such as the current one of a capture reader. */
    public Content wrap(Frame frame) {
        return wrap(frame.linkType(), frame.buffer(), frame.offset(), frame.capturedLength(), frame.originalLength());
    }

    /** Looks at the frame of which {@code capturedLength} bytes lie at {@code offset}. */
    public Content wrap(LinkType linkType, ByteBuf buffer, int offset, int capturedLength, int originalLength) {
        return walker.walk(linkType, buffer, offset, capturedLength, originalLength);
    }

    /** Returns the buffer last wrapped. */
    public ByteBuf buffer() {
        return walker.buffer;
    }

    /** Returns where the IP header or GRH starts, and with it what the ICRC covers. */
    public int networkOffset() {
        return walker.networkOffset;
    }

    /** Returns where the BTH starts. */
    public int transportOffset() {
        return walker.transportOffset;
    }

    /**
     * Returns the bytes from the BTH through the ICRC by the length fields, so without FCS or Ethernet padding. Where IP
     * and UDP disagree, the smaller counts. A malformed packet may have fewer than a BTH.
     */
    public int transportLength() {
        return walker.transportLength;
    }

    /** Returns how many bytes of {@link #transportLength()} are in the capture. */
    public int capturedTransportLength() {
        return Math.min(walker.transportLength, walker.end - walker.transportOffset);
    }

    /** Returns whether the UDP length is what the IP length leaves for it; true for RoCEv1. */
    public boolean udpLengthAgrees() {
        return walker.udpLengthAgrees;
    }

    /**
     * Returns whether the frame on the wire was long enough for its IP or GRH length. A mirror port that shortens
     * frames makes this false through no fault of the sender.
     */
    public boolean frameLengthAgrees() {
        return walker.frameLengthAgrees;
    }

    /** Returns true for IPv6, and for the GRH of RoCEv1, which has the same layout. */
    public boolean isIpv6() {
        return walker.ipv6;
    }

    /** Returns whether IPv4 options or IPv6 extension headers come before UDP. */
    public boolean hasIpOptions() {
        int plain = isIpv6() ? FrameWalker.IPV6_BYTES : FrameWalker.IPV4_BYTES;
        return transportOffset() - networkOffset() > plain + FrameWalker.UDP_BYTES;
    }

    /** Returns the upper half of the source address as a GID: 0 for IPv4. */
    public long sourceHigh() {
        return isIpv6() ? buffer().getLong(networkOffset() + 8) : 0;
    }

    /** Returns the lower half of the source address as a GID, where IPv4 is {@code ::ffff:a.b.c.d}. */
    public long sourceLow() {
        return lowHalf(16, 12);
    }

    /** Returns the upper half of the destination address as a GID: 0 for IPv4. */
    public long destinationHigh() {
        return isIpv6() ? buffer().getLong(networkOffset() + 24) : 0;
    }

    /** Returns the lower half of the destination address as a GID, where IPv4 is {@code ::ffff:a.b.c.d}. */
    public long destinationLow() {
        return lowHalf(32, 16);
    }

    private long lowHalf(int inIpv6, int inIpv4) {
        return isIpv6()
                ? buffer().getLong(networkOffset() + inIpv6)
                : IPV4_MAPPED | buffer().getUnsignedInt(networkOffset() + inIpv4);
    }

    /** Returns the UDP source port, or -1 for RoCEv1. */
    public int sourcePort() {
        boolean hasUdp = layer(layerCount() - 1) == Layer.UDP;
        return hasUdp ? buffer().getUnsignedShort(transportOffset() - FrameWalker.UDP_BYTES) : -1;
    }

    /** Returns the DSCP in the upper six bits and ECN in the lower two. */
    public int trafficClass() {
        return (buffer().getUnsignedShort(networkOffset()) >> (isIpv6() ? 4 : 0)) & 0xFF;
    }

    /** Returns the TTL or hop limit. */
    public int hopLimit() {
        return buffer().getUnsignedByte(networkOffset() + (isIpv6() ? 7 : 8));
    }

    /** Returns the IPv4 Identification, or -1 where there is none. */
    public int identification() {
        return isIpv6() ? -1 : buffer().getUnsignedShort(networkOffset() + 4);
    }

    /** Returns the priority in the innermost VLAN tag, or -1 without a tag. */
    public int vlanPriority() {
        int tag = innermost(Layer.VLAN);
        return tag < 0 ? -1 : buffer().getUnsignedByte(tag) >> 5;
    }

    /** Returns the 48-bit source address of the innermost Ethernet header, or -1 without one. */
    public long sourceMac() {
        int header = innermost(Layer.ETHERNET);
        return header < 0 ? -1 : buffer().getLong(header + 6) >>> Short.SIZE;
    }

    /**
     * Returns for how many quanta of 512 bit times a {@link Content#PFC} or {@link Content#PAUSE} frame stops a priority
     * from 0 to 7: 0 resumes it, and -1 means that the frame does not speak of it.
     */
    public int pauseQuanta(int priority) {
        Objects.checkIndex(priority, Byte.SIZE);
        int at = innermost(Layer.MAC_CONTROL);
        if (at < 0) {
            return -1;
        }
        int argument = buffer().getUnsignedShort(at + 2);
        if (buffer().getUnsignedShort(at) == FrameWalker.PAUSE_OPCODE) {
            return argument;
        }
        return ((argument >> priority) & 1) == 0 ? -1 : buffer().getUnsignedShort(at + 4 + 2 * priority);
    }

    /**
     * Returns a hash of where the packet was seen: MAC addresses, VLANs, tunnel ends and ids, and a cooked capture's
     * direction and interface. It stays the same for a packet that is sent again, and differs when one packet is
     * captured at two places. The capture's own interface id is not part of it.
     */
    public int pathTag() {
        long hash = 0;
        for (int i = 0; i < layerCount() && walker.layerOffset(i) < networkOffset(); i++) {
            hash = mix(hash, placeOf(walker.layer(i), walker.layerOffset(i)));
        }
        return Long.hashCode(hash);
    }

    /** Leaves out what changes from packet to packet: lengths, checksums, sequence numbers and time stamps. */
    private long placeOf(Layer layer, int at) {
        ByteBuf bytes = buffer();
        return switch (layer) {
            case ETHERNET -> mix(bytes.getLong(at), bytes.getInt(at + 8));
            case VLAN -> bytes.getShort(at) & 0xFFF;
            // Only six of the eight address bytes are set.
            case LINUX_SLL -> mix(bytes.getLong(at), bytes.getInt(at + 8));
            case LINUX_SLL2 -> mix(bytes.getLong(at + 4), bytes.getLong(at + 10));
            case IPV4 -> bytes.getLong(at + 12);
            case IPV6 ->
                mix(
                        mix(bytes.getLong(at + 8), bytes.getLong(at + 16)),
                        mix(bytes.getLong(at + 24), bytes.getLong(at + 32)));
            case VXLAN -> bytes.getMedium(at + 4);
            case GRE -> greKey(at);
            case ERSPAN_II -> mix(bytes.getInt(at) & 0x0FFF03FF, bytes.getInt(at + 4));
            case ERSPAN_III -> mix(bytes.getInt(at) & 0x0FFF03FF, bytes.getShort(at + 10) & 0x03F8);
            case LOOPBACK, MAC_CONTROL, GRH, UDP -> 0;
        };
    }

    private int greKey(int at) {
        int flags = buffer().getUnsignedShort(at);
        int key = at + ((flags & FrameWalker.GRE_CHECKSUM) == 0 ? 4 : 8);
        return (flags & FrameWalker.GRE_KEY) == 0 ? 0 : buffer().getInt(key);
    }

    private static long mix(long hash, long value) {
        return (Long.rotateLeft(hash * 0x9E3779B97F4A7C15L, 29) + value + 1) * 0xC2B2AE3D27D4EB4FL;
    }

    /** Returns how many whole headers were found before the BTH or whatever else the frame carries. */
    public int layerCount() {
        return walker.layerCount;
    }

    /** Returns the kind of a header, counted from the outermost. */
    public Layer layer(int index) {
        return walker.layer(Objects.checkIndex(index, layerCount()));
    }

    /** Returns where a header starts. */
    public int layerOffset(int index) {
        return walker.layerOffset(Objects.checkIndex(index, layerCount()));
    }

    private int innermost(Layer wanted) {
        for (int i = layerCount() - 1; i >= 0; i--) {
            if (walker.layer(i) == wanted) {
                return walker.layerOffset(i);
            }
        }
        return -1;
    }
}
