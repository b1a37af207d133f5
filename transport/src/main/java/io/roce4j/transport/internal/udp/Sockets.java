package io.roce4j.transport.internal.udp;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Errors;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.NetUtil;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.AddressVector;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Opens UDP sockets with the options that RoCE needs. The numbers are Linux's. */
final class Sockets {
    private static final int IPPROTO_IP = 0;
    private static final int IP_TOS = 1;
    private static final int IP_TTL = 2;
    private static final int IP_MTU_DISCOVER = 10;
    private static final int IP_MULTICAST_IF = 32;
    private static final int IP_MULTICAST_TTL = 33;
    private static final int IP_ADD_MEMBERSHIP = 35;
    private static final int IP_MULTICAST_ALL = 49;
    private static final int IPPROTO_IPV6 = 41;
    private static final int IPV6_UNICAST_HOPS = 16;
    private static final int IPV6_MULTICAST_IF = 17;
    private static final int IPV6_MULTICAST_HOPS = 18;
    private static final int IPV6_ADD_MEMBERSHIP = 20;
    private static final int IPV6_MTU_DISCOVER = 23;
    private static final int IPV6_TCLASS = 67;
    private static final int PMTUDISC_DO = 2;
    private static final int IPPROTO_UDP = 17;
    private static final int UDP_NO_CHECK6_RX = 102;
    private static final int UDP_GRO = 104;
    private static final int EADDRINUSE = -98;
    private static final int EADDRNOTAVAIL = -99;

    private interface Setup {
        void apply(LinuxSocket socket) throws IOException;
    }

    private Sockets() {}

    /** Returns the interface that has {@code address}, having checked that this machine can run the link. */
    static NetworkInterface interfaceOf(InetAddress address) throws IOException {
        if (!Epoll.isAvailable()) {
            throw new IOException(
                    "the UDP link needs Linux on x86-64 or AArch64: elsewhere Java cannot fix the IP header that the ICRC covers. SimulatedNetwork works everywhere. (Netty's epoll transport: "
                            + Epoll.unavailabilityCause() + ")");
        }
        if (!Epoll.class.getModule().isOpen(Epoll.class.getPackageName(), Sockets.class.getModule())) {
            throw new IOException("on the module path, the UDP link needs the JVM option --add-opens"
                    + " io.netty.transport.classes.epoll/io.netty.channel.epoll=io.roce4j.transport");
        }
        // All of 127/8 is local, though the interface lists one address.
        boolean loopbackNet = address instanceof Inet4Address && address.isLoopbackAddress();
        NetworkInterface found = NetworkInterface.getByInetAddress(loopbackNet ? NetUtil.LOCALHOST4 : address);
        if (found == null) {
            throw notLocal(address);
        }
        return found;
    }

    /** Opens the socket that a device sends and receives on. */
    static LinuxSocket open(InetAddress address, NetworkInterface nic, int bufferSize) throws IOException {
        return create(address, nic, bufferSize, socket -> {
            // Unconnected and with Don't Fragment, a socket sends Identification 0, so the ICRC can be computed.
            if (address instanceof Inet4Address) {
                socket.setIntOpt(IPPROTO_IP, IP_MTU_DISCOVER, PMTUDISC_DO);
                socket.setRawOpt(IPPROTO_IP, IP_MULTICAST_IF, ByteBuffer.wrap(address.getAddress()));
            } else {
                socket.setIntOpt(IPPROTO_IPV6, IPV6_MTU_DISCOVER, PMTUDISC_DO);
                socket.setIntOpt(IPPROTO_IPV6, IPV6_MULTICAST_IF, nic.getIndex());
            }
        });
    }

    /** Opens a socket that receives what is sent to {@code group} on {@code nic}. */
    static LinuxSocket openGroup(InetAddress group, NetworkInterface nic, int bufferSize) throws IOException {
        return create(group, nic, bufferSize, socket -> {
            socket.setReuseAddress(true);
            ByteBuffer request =
                    ByteBuffer.allocate(20).order(ByteOrder.nativeOrder()).put(group.getAddress());
            if (group instanceof Inet4Address) {
                socket.setIntOpt(IPPROTO_IP, IP_MULTICAST_ALL, 0);
                socket.setRawOpt(
                        IPPROTO_IP,
                        IP_ADD_MEMBERSHIP,
                        request.putInt(0).putInt(nic.getIndex()).flip());
            } else {
                socket.setRawOpt(
                        IPPROTO_IPV6,
                        IPV6_ADD_MEMBERSHIP,
                        request.putInt(nic.getIndex()).flip());
            }
        });
    }

    /** Sets what the IP headers of the next datagrams say. */
    static void setHeader(LinuxSocket socket, AddressVector path) throws IOException {
        boolean ipv4 = path.destination() instanceof Inet4Address;
        int level = ipv4 ? IPPROTO_IP : IPPROTO_IPV6;
        socket.setIntOpt(level, ipv4 ? IP_TOS : IPV6_TCLASS, path.trafficClass());
        socket.setIntOpt(level, ipv4 ? IP_TTL : IPV6_UNICAST_HOPS, path.hopLimit());
        socket.setIntOpt(level, ipv4 ? IP_MULTICAST_TTL : IPV6_MULTICAST_HOPS, path.hopLimit());
    }

    /** Closes a descriptor. Linux frees it even when it reports an error, and no data hangs on these. */
    static void close(FileDescriptor descriptor) {
        try {
            descriptor.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static LinuxSocket create(InetAddress address, NetworkInterface nic, int bufferSize, Setup setup)
            throws IOException {
        LinuxSocket socket = LinuxSocket.newSocketDgram(address instanceof Inet6Address);
        try {
            socket.setReceiveBufferSize(bufferSize);
            socket.setSendBufferSize(bufferSize);
            socket.setIntOpt(IPPROTO_UDP, UDP_GRO, 1);
            InetAddress scoped = address;
            if (address instanceof Inet6Address) {
                // rxe sends no UDP checksum, which IPv6 sockets refuse by default.
                socket.setIntOpt(IPPROTO_UDP, UDP_NO_CHECK6_RX, 1);
                scoped = Inet6Address.getByAddress(null, address.getAddress(), nic.getIndex());
            }
            setup.apply(socket);
            socket.bind(new InetSocketAddress(scoped, PacketView.UDP_PORT));
            return socket;
        } catch (IOException e) {
            socket.close();
            throw explain(e, address);
        }
    }

    private static IOException explain(IOException failure, InetAddress address) {
        int errno = failure instanceof Errors.NativeIoException system ? system.expectedErr() : 0;
        if (errno == EADDRINUSE) {
            return new BindException(
                    "UDP port 4791 is taken on " + NetUtil.toAddressString(address)
                            + ". Another device may have this address; the kernel's rdma_rxe holds the port for the whole host. Use another address, host or network namespace");
        }
        return errno == EADDRNOTAVAIL ? notLocal(address) : failure;
    }

    private static IOException notLocal(InetAddress address) {
        return new SocketException(NetUtil.toAddressString(address)
                + " is not an address of this host. Name one that `ip address` lists, or one in 127.0.0.0/8");
    }
}
