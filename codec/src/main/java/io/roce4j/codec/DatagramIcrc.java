package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * The ICRC for users of a UDP socket, who never see the IP and UDP headers that it covers. One instance serves one
 * direction between two addresses, allocates nothing per packet, and belongs to one thread. On IPv4 it assumes that
 * Don't Fragment is set and that there are no options.
 */
public final class DatagramIcrc {
    /** What {@link #identification} returns for a damaged packet. */
    public static final int NO_MATCH = -1;

    private final Icrc icrc = new Icrc();
    private final byte[] headers;
    private final boolean ipv4;

    public DatagramIcrc(InetSocketAddress source, InetSocketAddress destination) {
        byte[] from = source.getAddress().getAddress();
        byte[] to = destination.getAddress().getAddress();
        IpHeaders.requireOneFamily(from, to);
        ipv4 = from.length == 4;
        headers = new byte[(ipv4 ? IpHeaders.IPV4_LENGTH : IpHeaders.IPV6_LENGTH) + IpHeaders.UDP_LENGTH];
        ByteBuf out = Unpooled.wrappedBuffer(headers).clear();
        if (ipv4) {
            IpHeaders.writeIpv4(out, 0, 0, 0, 0);
        } else {
            IpHeaders.writeIpv6(out, 0, 0, 0, IpHeaders.PROTOCOL_UDP, 0);
        }
        IpHeaders.writeUdp(out.writeBytes(from).writeBytes(to), source.getPort(), destination.getPort(), 0);
    }

    /** Changes the source port, which a peer may choose anew for each QP or packet. */
    public DatagramIcrc sourcePort(int port) {
        setShort(headers.length - IpHeaders.UDP_LENGTH, port);
        return this;
    }

    /**
     * The ICRC of a packet that is sent with an IPv4 Identification, which IPv6 ignores.
     *
     * @param length BTH through ICRC; the ICRC's own bytes are not read
     */
    public int compute(ByteBuf packet, int offset, int length, int identification) {
        describe(length, identification);
        return icrc.compute(headers, packet, offset, length);
    }

    /**
     * The ICRC of a packet whose payload lies apart from its headers.
     *
     * @param headerLength the BTH and the headers after it
     * @param payload the payload and its pad, from the position to the limit, to which the position moves
     */
    public int compute(ByteBuf packet, int offset, int headerLength, ByteBuffer payload, int identification) {
        describe(headerLength + payload.remaining() + Icrc.LENGTH, identification);
        icrc.compute(headers, packet, offset, headerLength + Icrc.LENGTH);
        return icrc.extend(payload);
    }

    private void describe(int length, int identification) {
        int udpLength = IpHeaders.UDP_LENGTH + length;
        if (ipv4) {
            setShort(2, IpHeaders.IPV4_LENGTH + udpLength);
            setShort(IpHeaders.IDENTIFICATION_OFFSET, identification);
        } else {
            setShort(4, udpLength);
        }
        setShort(headers.length - 4, udpLength);
    }

    /** Appends the ICRC to the packet that starts at {@code offset} and ends at the writer index. */
    public void append(ByteBuf packet, int offset, int identification) {
        packet.writeIntLE(compute(packet, offset, packet.writerIndex() - offset + Icrc.LENGTH, identification));
    }

    /**
     * Checks a received packet. A socket hides the IPv4 Identification, so this finds the one value that makes the ICRC
     * right, which leaves 16 of its 32 bits to detect damage. On IPv6 all 32 count, and a good packet gives 0.
     *
     * @param length BTH through ICRC
     * @param guess the likeliest Identification; a right guess saves the search
     * @return the Identification, or {@link #NO_MATCH}
     */
    public int identification(ByteBuf packet, int offset, int length, int guess) {
        if (length < PacketView.BTH_LENGTH + Icrc.LENGTH) {
            return NO_MATCH;
        }
        int tried = ipv4 ? guess & 0xFFFF : 0;
        int computed = compute(packet, offset, length, tried);
        int found = packet.getIntLE(offset + length - Icrc.LENGTH);
        if (computed == found) {
            return tried;
        }
        if (!ipv4) {
            return NO_MATCH;
        }
        int distance = headers.length - IpHeaders.IDENTIFICATION_OFFSET + length - Icrc.LENGTH;
        int change = Icrc.changeThatExplains(computed, found, distance);
        return (change & 0xFFFF) == 0 ? tried ^ (change >>> 16) : NO_MATCH;
    }

    private void setShort(int index, int value) {
        headers[index] = (byte) (value >>> 8);
        headers[index + 1] = (byte) value;
    }
}
