package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * Wraps packets in Ethernet frames with right lengths, IPv4 checksum and ICRC. The UDP checksum is zero, as RoCE
 * senders leave it. A builder keeps its settings from one frame to the next.
 *
 * <pre>{@code
 * FrameBuilder path = FrameBuilder.between("192.0.2.1", "192.0.2.2");
 * byte[] good = path.build(packet);
 * byte[] bad = path.icrc(right -> ~right).build(packet);
 * }</pre>
 */
public final class FrameBuilder {
    private static final int UNTAGGED = -1;

    private final byte[] source;
    private final byte[] destination;
    private final Icrc calculator = new Icrc();
    private long sourceMac;
    private long destinationMac;
    private int vlanTag = UNTAGGED;
    private boolean roceV1;
    private int trafficClass;
    private int flowLabel;
    private int hopLimit = 64;
    private int identification;
    private int sourcePort = 0xC000;
    private IntUnaryOperator icrcChange = IntUnaryOperator.identity();

    private FrameBuilder(byte[] source, byte[] destination) {
        IpHeaders.requireOneFamily(source, destination);
        this.source = source;
        this.destination = destination;
        sourceMac = localMacOf(source);
        destinationMac = localMacOf(destination);
    }

    /** Frames from one literal IPv4 or IPv6 address to another. No name is looked up. */
    public static FrameBuilder between(String source, String destination) {
        return new FrameBuilder(parse(source), parse(destination));
    }

    public static FrameBuilder between(InetAddress source, InetAddress destination) {
        return new FrameBuilder(source.getAddress(), destination.getAddress());
    }

    /** Replaces the MAC addresses, which by default are locally administered ones made from the IP addresses. */
    public FrameBuilder macs(long source, long destination) {
        sourceMac = source;
        destinationMac = destination;
        return this;
    }

    public FrameBuilder vlan(int id, int priority) {
        vlanTag = ((priority & 7) << 13) | (id & 0xFFF);
        return this;
    }

    /** Writes a GRH in place of IP and UDP. An IPv4 address becomes the GID ::ffff:a.b.c.d. */
    public FrameBuilder roceV1() {
        roceV1 = true;
        return this;
    }

    /** The whole byte: DSCP above the two ECN bits. */
    public FrameBuilder trafficClass(int value) {
        trafficClass = value;
        return this;
    }

    public FrameBuilder flowLabel(int value) {
        flowLabel = value;
        return this;
    }

    /** The TTL on IPv4. */
    public FrameBuilder hopLimit(int value) {
        hopLimit = value;
        return this;
    }

    /** The IPv4 Identification. */
    public FrameBuilder identification(int value) {
        identification = value;
        return this;
    }

    public FrameBuilder sourcePort(int port) {
        sourcePort = port;
        return this;
    }

    /** Writes what {@code change} makes of the right ICRC. */
    public FrameBuilder icrc(IntUnaryOperator change) {
        icrcChange = change;
        return this;
    }

    /** The whole frame. */
    public byte[] build(PacketBuilder packet) {
        return build(packet.toBytes());
    }

    /** The whole frame around any bytes that start with a BTH. The ICRC is appended to them. */
    public byte[] build(byte[] packet) {
        ByteBuf out = Unpooled.buffer(packet.length + 72);
        int transportLength = packet.length + Icrc.LENGTH;
        int networkOffset = writeHeaders(out, transportLength);
        int transportOffset = out.writerIndex();
        out.writeBytes(packet);
        int icrc = calculator.compute(out, networkOffset, transportOffset, transportLength);
        return ByteBufUtil.getBytes(out.writeIntLE(icrcChange.applyAsInt(icrc)));
    }

    /**
     * Appends all that stands before the BTH, for a caller who has a finished datagram to record.
     *
     * @param transportLength BTH through ICRC
     * @return the index of the IP header or GRH
     */
    public int writeHeaders(ByteBuf out, int transportLength) {
        out.writeShort((int) (destinationMac >>> 32)).writeInt((int) destinationMac);
        out.writeShort((int) (sourceMac >>> 32)).writeInt((int) sourceMac);
        if (vlanTag != UNTAGGED) {
            out.writeShort(0x8100).writeShort(vlanTag);
        }
        int networkOffset = out.writerIndex() + 2;
        int udpLength = IpHeaders.UDP_LENGTH + transportLength;
        if (roceV1) {
            out.writeShort(0x8915);
            IpHeaders.writeIpv6(out, trafficClass, flowLabel, hopLimit, IpHeaders.NEXT_HEADER_BTH, transportLength);
            out.writeBytes(gidOf(source)).writeBytes(gidOf(destination));
            return networkOffset;
        }
        if (source.length == 4) {
            IpHeaders.writeIpv4(out.writeShort(0x0800), trafficClass, hopLimit, identification, udpLength);
            out.writeBytes(source).writeBytes(destination);
            out.setShort(networkOffset + 10, IpHeaders.ipv4Checksum(out, networkOffset));
        } else {
            out.writeShort(0x86DD);
            IpHeaders.writeIpv6(out, trafficClass, flowLabel, hopLimit, IpHeaders.PROTOCOL_UDP, udpLength);
            out.writeBytes(source).writeBytes(destination);
        }
        IpHeaders.writeUdp(out, sourcePort, PacketView.UDP_PORT, transportLength);
        return networkOffset;
    }

    private static byte[] gidOf(byte[] address) {
        byte[] gid = new byte[16];
        Arrays.fill(gid, 10, 12, (byte) 0xFF);
        System.arraycopy(address, 0, gid, gid.length - address.length, address.length);
        return gid;
    }

    private static long localMacOf(byte[] address) {
        return 0x0200_0000_0000L | Unpooled.wrappedBuffer(address).getUnsignedInt(address.length - 4);
    }

    private static byte[] parse(String address) {
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(address);
        if (bytes == null) {
            throw new IllegalArgumentException("'" + address + "' is not an IPv4 or IPv6 address");
        }
        return bytes;
    }
}
