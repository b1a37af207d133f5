package io.roce4j.transport.internal.udp;

import io.netty.util.NetUtil;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Opens UDP sockets with the options that RoCE needs. The numbers are Linux's. */
final class Sockets {
    static final int IPPROTO_IP = 0;
    static final int IP_TOS = 1;
    static final int IP_TTL = 2;
    static final int IPPROTO_IPV6 = 41;
    static final int IPV6_HOPLIMIT = 52;
    static final int IPV6_TCLASS = 67;
    static final int IPPROTO_UDP = 17;
    static final int UDP_SEGMENT = 103;
    static final int UDP_GRO = 104;

    private static final short AF_INET = 2;
    private static final short AF_INET6 = 10;
    private static final int SOCK_DGRAM = 2;
    private static final int SOL_SOCKET = 1;
    private static final int SO_REUSEADDR = 2;
    private static final int SO_SNDBUF = 7;
    private static final int SO_RCVBUF = 8;
    private static final int IP_MTU_DISCOVER = 10;
    private static final int IP_RECVTTL = 12;
    private static final int IP_RECVTOS = 13;
    private static final int IP_MULTICAST_IF = 32;
    private static final int IP_ADD_MEMBERSHIP = 35;
    private static final int IP_MULTICAST_ALL = 49;
    private static final int IPV6_MULTICAST_IF = 17;
    private static final int IPV6_ADD_MEMBERSHIP = 20;
    private static final int IPV6_MTU_DISCOVER = 23;
    private static final int IPV6_RECVHOPLIMIT = 51;
    private static final int IPV6_RECVTCLASS = 66;
    private static final int PMTUDISC_DO = 2;
    private static final int UDP_NO_CHECK6_RX = 102;

    private final NetworkInterface nic;
    private final InetAddress address;
    private final int bufferSize;

    private interface Setup {
        void apply(int socket) throws IOException;
    }

    /** Finds the interface that has {@code address}. */
    Sockets(InetAddress address, int bufferSize) throws IOException {

        this.address = address;
        this.bufferSize = bufferSize;
        // All of 127/8 is local, though the interface lists one address.
        boolean loopbackNet = address instanceof Inet4Address && address.isLoopbackAddress();
        NetworkInterface found =
                NetworkInterface.getByInetAddress(loopbackNet ? Addresses.of(new byte[] {127, 0, 0, 1}) : address);
        if (found == null) {
            throw notLocal(address);
        }
        nic = found;
    }

    int interfaceMtu() throws IOException {
        return nic.getMTU();
    }

    /** Opens a socket to send on. Only the one on port 4791 is read, so the others get the smallest receive buffer. */
    int open(int port) throws IOException {
        return create(address, port, socket -> {
            // Unconnected and with Don't Fragment, a socket sends Identification 0, so the ICRC can be computed.
            if (address instanceof Inet4Address) {
                set(socket, IPPROTO_IP, IP_MTU_DISCOVER, PMTUDISC_DO);
                set(socket, IPPROTO_IP, IP_MULTICAST_IF, address.getAddress());
            } else {
                set(socket, IPPROTO_IPV6, IPV6_MTU_DISCOVER, PMTUDISC_DO);
                set(socket, IPPROTO_IPV6, IPV6_MULTICAST_IF, nic.getIndex());
            }
        });
    }

    /** Opens a socket that receives what is sent to {@code group} on the interface. */
    int openGroup(InetAddress group) throws IOException {
        return create(group, PacketView.UDP_PORT, socket -> {
            set(socket, SOL_SOCKET, SO_REUSEADDR, 1);
            if (group instanceof Inet4Address) {
                set(socket, IPPROTO_IP, IP_MULTICAST_ALL, 0);
                set(
                        socket,
                        IPPROTO_IP,
                        IP_ADD_MEMBERSHIP,
                        struct(12)
                                .put(group.getAddress())
                                .putInt(0)
                                .putInt(nic.getIndex())
                                .array());
            } else {
                set(
                        socket,
                        IPPROTO_IPV6,
                        IPV6_ADD_MEMBERSHIP,
                        struct(20)
                                .put(group.getAddress())
                                .putInt(nic.getIndex())
                                .array());
            }
        });
    }

    /** Returns a {@code struct sockaddr_in} or {@code sockaddr_in6}. */
    byte[] socketAddress(InetAddress host, int port) {
        boolean ipv4 = host instanceof Inet4Address;
        ByteBuffer name = struct(ipv4 ? 16 : 28)
                .putShort(ipv4 ? AF_INET : AF_INET6)
                .put((byte) (port >>> 8))
                .put((byte) port);
        return (ipv4
                        ? name.put(host.getAddress())
                        : name.putInt(0).put(host.getAddress()).putInt(nic.getIndex()))
                .array();
    }

    private int create(InetAddress local, int port, Setup setup) throws IOException {
        boolean ipv4 = local instanceof Inet4Address;
        int socket = Libc.check(
                "socket", Libc.socket(ipv4 ? AF_INET : AF_INET6, SOCK_DGRAM | Libc.O_NONBLOCK | Libc.O_CLOEXEC, 0));
        try {
            set(socket, SOL_SOCKET, SO_RCVBUF, port == PacketView.UDP_PORT ? bufferSize : 0);
            set(socket, SOL_SOCKET, SO_SNDBUF, bufferSize);
            set(socket, IPPROTO_UDP, UDP_GRO, 1);
            if (ipv4) {
                set(socket, IPPROTO_IP, IP_RECVTOS, 1);
                set(socket, IPPROTO_IP, IP_RECVTTL, 1);
            } else {
                set(socket, IPPROTO_IPV6, IPV6_RECVTCLASS, 1);
                set(socket, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1);
                // rxe sends no UDP checksum, which IPv6 sockets refuse by default.
                set(socket, IPPROTO_UDP, UDP_NO_CHECK6_RX, 1);
            }
            setup.apply(socket);
            byte[] name = socketAddress(local, port);
            Libc.check("bind", Libc.bind(socket, name, name.length));
            return socket;
        } catch (IOException e) {
            Libc.close(socket);
            throw explain(e, local, port);
        }
    }

    private static void set(int socket, int level, int name, int value) throws IOException {
        set(socket, level, name, struct(Integer.BYTES).putInt(value).array());
    }

    private static void set(int socket, int level, int name, byte[] value) throws IOException {
        Libc.check("setsockopt", Libc.setsockopt(socket, level, name, value, value.length));
    }

    private static ByteBuffer struct(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    }

    private static IOException explain(IOException failure, InetAddress address, int port) {
        int errno = failure instanceof Libc.Failure system ? system.errno : 0;
        if (errno == Libc.EADDRINUSE) {
            return new BindException(
                    "UDP port " + port + " is taken on " + NetUtil.toAddressString(address)
                            + ". Another device may have this address; the kernel's rdma_rxe holds the port for the whole host. Use another address, host or network namespace");
        }
        return errno == Libc.EADDRNOTAVAIL ? notLocal(address) : failure;
    }

    private static IOException notLocal(InetAddress address) {
        return new SocketException(NetUtil.toAddressString(address)
                + " is not an address of this host. Name one that `ip address` lists, or one in 127.0.0.0/8");
    }
}
