package io.roce4j.run.internal.cm;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.os.Libc;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The C forms of addresses and paths. */
final class Addressing {

    /** {@code struct sockaddr_in6}, which also holds the shorter IPv4 form. */
    private static final int SOCKET_ADDRESS_SIZE = 28;

    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int PORT = 2;
    private static final int IPV4_ADDRESS = 4;
    private static final int IPV6_ADDRESS = 8;
    private static final int PATH_RECORD_SIZE = 64;
    private static final int EXACTLY = 2;
    private static final int RATE_10_GBIT = 3;

    private Addressing() {}

    /** Returns null for an address that was left unset. */
    static @Nullable InetSocketAddress readSocketAddress(Command in) {
        byte[] bytes = in.bytes(SOCKET_ADDRESS_SIZE);
        int port = Short.toUnsignedInt(ByteBuffer.wrap(bytes).getShort(PORT));
        return switch (bytes[0]) {
            case 0 -> null;
            case AF_INET ->
                new InetSocketAddress(
                        Port.address(Arrays.copyOfRange(bytes, IPV4_ADDRESS, IPV4_ADDRESS + Integer.BYTES)), port);
            case AF_INET6 ->
                new InetSocketAddress(
                        Port.address(Arrays.copyOfRange(bytes, IPV6_ADDRESS, IPV6_ADDRESS + Port.GID_LENGTH)), port);
            default -> throw new Errno(Libc.EAFNOSUPPORT, "the address is neither IPv4 nor IPv6");
        };
    }

    static InetSocketAddress requireSocketAddress(Command in) {
        InetSocketAddress address = readSocketAddress(in);
        if (address == null) {
            throw new Errno(Libc.EINVAL, "the address is unset");
        }
        return address;
    }

    static void writeSocketAddress(Response out, @Nullable InetSocketAddress address) {
        ByteBuffer bytes = ByteBuffer.allocate(SOCKET_ADDRESS_SIZE);
        if (address != null) {
            boolean ipv4 = address.getAddress() instanceof Inet4Address;
            bytes.put(0, (byte) (ipv4 ? AF_INET : AF_INET6)).putShort(PORT, (short) address.getPort());
            bytes.put(ipv4 ? IPV4_ADDRESS : IPV6_ADDRESS, address.getAddress().getAddress());
        }
        out.bytes(bytes.array());
    }

    /** Writes {@code struct ib_uverbs_ah_attr}. */
    static Response writeAddressVector(Response out, InetAddress destination, int trafficClass) {
        out.bytes(Port.gid(destination))
                .u32(0)
                .u8(Port.GIDS - 1)
                .u8(CmAgent.HOP_LIMIT)
                .u8(trafficClass)
                .u8(0); // grh
        return out.u16(0).u8(0).u8(0).u8(0).u8(1).u8(Port.NUMBER).u8(0); // is_global, port_num
    }

    /** Writes two of {@code struct ib_user_path_rec}: the path, and no alternate. */
    static void writePaths(
            Response out, Port port, @Nullable InetSocketAddress destination, int trafficClass, int ackTimeout) {
        out.bytes(destination == null ? new byte[Port.GID_LENGTH] : Port.gid(destination.getAddress()))
                .bytes(Port.gid(port.address()));
        out.skip(12).u32(1).u32(Mtu.code(port.mtu())).u16(PacketView.DEFAULT_PARTITION_KEY); // reversible, mtu, pkey
        out.u8(CmAgent.HOP_LIMIT).u8(trafficClass).u8(1).u8(0); // numb_path, sl
        out.u8(EXACTLY)
                .u8(EXACTLY)
                .u8(RATE_10_GBIT)
                .u8(EXACTLY)
                .u8(Math.max(0, ackTimeout - 1))
                .u8(0); // up to packet_life_time
        out.skip(PATH_RECORD_SIZE);
    }
}
