package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import java.util.NoSuchElementException;
import java.util.Objects;

/**
 * Finds the RoCE packet in a captured frame, behind any link layer, VLAN tags and tunnels. One view is reused for every
 * frame and allocates nothing. No bytes make {@code wrap} throw.
 *
 * <p>The accessors of the network and transport layers describe the innermost packet, and have a meaning only after
 * {@code wrap} returned a content that {@link Content#hasBth() has a BTH}. The addresses also have one for TCP, ICMP
 * and other UDP, and for those and ARP {@link #transportOffset()} and {@link #capturedTransportLength()} give the
 * message. Offsets are indexes into {@link #buffer()}.
 */
public final class FrameView {
    /** How many tunnels, one inside another, are opened. */
    public static final int MAX_TUNNEL_DEPTH = 4;

    /** The upper half of an address whose lower half is an InfiniBand LID. No host has this prefix, 100::/64. */
    public static final long LID_PREFIX = 0x0100_0000_0000_0000L;

    private static final long NANOS_PER_SECOND = 1_000_000_000;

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
        /** Any other EtherType, or a raw packet on InfiniBand. */
        OTHER_ETHERNET("not IP"),
        /** The capture ends before the end of the BTH, or before it is known whether there is one. */
        CUT_SHORT("cut short inside its headers"),
        /** A header below RoCE is impossible, or longer than the frame was. */
        MALFORMED("malformed link or IP header"),
        /** More than {@link #MAX_TUNNEL_DEPTH} tunnels, more than eight VLAN tags in a row, or more than twelve other tags and labels. */
        TUNNEL_TOO_DEEP("tunnels nested too deeply"),
        /** A link type that is not one of the constants of {@link LinkType}. */
        UNKNOWN_LINK_TYPE("unsupported link type"),
        /** Native InfiniBand. The BTH was captured, unless the packet itself is too short for one. */
        INFINIBAND("InfiniBand");

        private final String description;

        Content(String description) {
            this.description = description;
        }

        /** Returns true for either version of RoCE. */
        public boolean isRoce() {
            return this == ROCE_V2 || this == ROCE_V1;
        }

        /** Returns true for RoCE and for native InfiniBand. */
        public boolean hasBth() {
            return isRoce() || this == INFINIBAND;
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
        /** The global route header of RoCEv1 and native InfiniBand. */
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
        ERSPAN_III,
        /** What an NVIDIA switch puts before a frame that it mirrors in GRE. */
        NVIDIA_MIRROR,
        /** An sFlow datagram of version 5. */
        SFLOW,
        /** The flow sample that holds the current frame, from its type on. */
        SFLOW_SAMPLE,
        /** The local route header of native InfiniBand. */
        LRH,
        /** Geneve with its options. */
        GENEVE,
        /** One MPLS label. */
        MPLS,
        /** Another tag that ends with an EtherType, such as a tap's timestamp. */
        TAG,
        /** The header of another tunnel, such as TRILL or NSH. */
        TUNNEL
    }

    /** Creates a view of nothing. */
    public FrameView() {}

    /** Takes UDP to these ports for RoCEv2 as well, in place of any that were given before. */
    public FrameView alsoRoceOn(int... udpPorts) {
        walker.otherRocePorts = udpPorts;
        return this;
    }

    /** Looks at a frame, such as the current one of a capture reader. */
    public Content wrap(Frame frame) {
        return wrap(frame.linkType(), frame.buffer(), frame.offset(), frame.capturedLength(), frame.originalLength());
    }

    /** Looks at the frame of which {@code capturedLength} bytes lie at {@code offset}. */
    public Content wrap(LinkType linkType, ByteBuf buffer, int offset, int capturedLength, int originalLength) {
        return walker.walk(linkType, buffer, offset, capturedLength, originalLength);
    }

    /** Returns whether the frame is an sFlow datagram with a further sampled frame. {@code wrap} looks at the first. */
    public boolean hasNextSample() {
        return walker.samples.hasNext();
    }

    /**
     * Looks at the next sampled frame.
     *
     * @throws NoSuchElementException if there is none
     */
    public Content nextSample() {
        if (!hasNextSample()) {
            throw new NoSuchElementException("the frame has no further sample");
        }
        return walker.nextSample();
    }

    /** Returns of how many frames the switch sampled one: 1 unless this is sFlow. */
    public int samplingRate() {
        return walker.samplingRate;
    }

    /** Returns the buffer last wrapped. */
    public ByteBuf buffer() {
        return walker.buffer;
    }

    /** Returns where the IP header or GRH starts, or else the LRH, and with it what the ICRC covers. */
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

    /** Returns whether the UDP length is what the IP length leaves for it, or a GRH's what the LRH's leaves; else true. */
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

    /** Returns true for IPv6, and for a GRH, which has the same layout. */
    public boolean isIpv6() {
        return walker.network == Layer.IPV6.ordinal() || walker.network == Layer.GRH.ordinal();
    }

    /** Returns whether IPv4 options or IPv6 extension headers come before UDP. */
    public boolean hasIpOptions() {
        int plain = isIpv6() ? FrameWalker.IPV6_BYTES : FrameWalker.IPV4_BYTES;
        return transportOffset() - networkOffset() > plain + FrameWalker.UDP_BYTES;
    }

    private boolean isIpv4() {
        return walker.network == Layer.IPV4.ordinal();
    }

    /** Returns whether the innermost network header is IPv4 with a wrong checksum, which the ICRC does not cover. */
    public boolean hasBadIpChecksum() {
        return isIpv4()
                && (char) (walker.ipv4Middle >>> Integer.SIZE)
                        != IpHeaders.ipv4Checksum(
                                buffer(), networkOffset(), walker.networkStart, walker.ipv4Middle, (int)
                                        walker.destinationLow);
    }

    /** Returns the checksum that the IPv4 header at a {@linkplain #layerOffset layer's offset} should have. */
    public int ipChecksumAt(int header) {
        return IpHeaders.ipv4Checksum(buffer(), header);
    }

    /** Returns the ICRC that a wholly captured packet should have, on RoCE as on native InfiniBand. */
    public int expectedIcrc(Icrc calculator) {
        return walker.network == Layer.LRH.ordinal()
                ? LocalRoute.icrc(buffer(), networkOffset(), transportLength())
                : calculator.compute(buffer(), networkOffset(), transportOffset(), transportLength());
    }

    /** Returns the VCRC that should follow a wholly captured native InfiniBand packet, least significant byte first. */
    public int expectedVcrc() {
        return LocalRoute.vcrc(buffer(), layerOffset(0), transportOffset() + transportLength());
    }

    /** Returns the upper half of the source address as a GID: 0 for IPv4, and {@link #LID_PREFIX} for InfiniBand. */
    public long sourceHigh() {
        return walker.sourceHigh;
    }

    /** Returns the lower half of the source address as a GID, where IPv4 is {@code ::ffff:a.b.c.d}, or the LID. */
    public long sourceLow() {
        return walker.sourceLow;
    }

    /** Returns the upper half of the destination address, as {@link #sourceHigh} does. */
    public long destinationHigh() {
        return walker.destinationHigh;
    }

    /** Returns the lower half of the destination address, as {@link #sourceLow} does. */
    public long destinationLow() {
        return walker.destinationLow;
    }

    /** Returns the UDP source port, or -1 without UDP. */
    public int sourcePort() {
        return (int) (walker.ports >> Short.SIZE);
    }

    /** Returns the UDP destination port, or -1 without UDP. */
    public int destinationPort() {
        return walker.ports < 0 ? -1 : (int) walker.ports & 0xFFFF;
    }

    /** Returns the DSCP in the upper six bits and ECN in the lower two; 0 with only an LRH. */
    public int trafficClass() {
        return (int) (walker.networkStart >>> (isIpv4() ? 48 : 52)) & 0xFF;
    }

    /** Returns the TTL or hop limit; 0 with only an LRH. */
    public int hopLimit() {
        return walker.hopLimit;
    }

    /** Returns the IPv4 Identification, or -1 where there is none. */
    public int identification() {
        return isIpv4() ? (int) walker.networkStart >>> Short.SIZE : -1;
    }

    /** Returns the priority in the innermost VLAN tag, or -1 without a tag. Tags outside a mirror's tunnel are none. */
    public int vlanPriority() {
        return walker.vlanTag >> 13;
    }

    /** Returns the id in the tag of {@link #vlanPriority}, or -1 without one. */
    public int vlanId() {
        return walker.vlanTag < 0 ? -1 : walker.vlanTag & 0xFFF;
    }

    /** Returns the 48-bit source address of the innermost Ethernet header, or -1 without one. */
    public long sourceMac() {
        return walker.sourceMac;
    }

    /** Returns the 48-bit destination address of the innermost Ethernet header, or -1 without one. */
    public long destinationMac() {
        return walker.destinationMac;
    }

    /** Returns the innermost VXLAN network identifier, or 0. Equal addresses of two tenants are different hosts. */
    public int tenant() {
        return walker.tenant;
    }

    /**
     * Returns when the switch saw the frame by an ERSPAN III header, or -1 without a time that is finer than 100
     * microseconds. The switch's clock has any origin, and starts over after {@link #mirrorPeriodNanos}.
     */
    public long mirrorNanos() {
        long period = mirrorPeriodNanos();
        long ticks = period == 0 ? 0 : buffer().getUnsignedInt(innermost(Layer.ERSPAN_III) + 4);
        long nanos = period > NANOS_PER_SECOND ? 100 * ticks : ticks;
        return nanos == 0 || nanos >= period ? -1 : nanos;
    }

    /** Returns after how long {@link #mirrorNanos} starts over, or 0 without such a clock. */
    public long mirrorPeriodNanos() {
        int at = walker.tunnels == 0 ? -1 : innermost(Layer.ERSPAN_III);
        int granularity = at < 0 ? 0 : (buffer().getByte(at + 11) >> 1) & 3;
        return switch (granularity) {
            case 1 -> 100L << Integer.SIZE;
            case 2 -> NANOS_PER_SECOND; // The nanoseconds of IEEE 1588.
            default -> 0; // 100 microseconds, or a unit that only the switch's settings tell.
        };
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
        return Long.hashCode(walker.place);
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
