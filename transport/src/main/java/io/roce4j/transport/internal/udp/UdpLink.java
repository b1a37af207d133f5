package io.roce4j.transport.internal.udp;

import io.netty.channel.epoll.LinuxSocket;
import io.roce4j.codec.Mtu;
import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A link over one UDP socket, and one more for each multicast group. Its owner closes the poller after it. */
final class UdpLink implements Link {
    /** The IP, UDP and longest RoCE headers and the ICRC; on IPv4, the allowance that rxe makes. */
    private static final int IPV4_OVERHEAD = 80;

    private static final int IPV6_OVERHEAD = 84;

    final Poller poller;
    final DatagramWriter writer;
    private final InetAddress address;
    private final NetworkInterface nic;
    private final int bufferSize;
    private final int activeMtu;
    private final LinuxSocket socket;
    private final DatagramReader reader;
    private final List<Group> groups = new ArrayList<>();

    private record Group(InetAddress address, LinuxSocket socket) {}

    UdpLink(InetAddress address, int bufferSize) throws IOException {
        Addresses.requireUnicast(address);
        this.address = address;
        this.bufferSize = bufferSize;
        nic = Sockets.interfaceOf(address);
        int room = nic.getMTU() - (address instanceof Inet4Address ? IPV4_OVERHEAD : IPV6_OVERHEAD);
        activeMtu = Integer.highestOneBit(Math.max(Mtu.MIN, Math.min(Mtu.MAX, room)));
        socket = Sockets.open(address, nic, bufferSize);
        try {
            writer = new DatagramWriter(socket);
            reader = new DatagramReader(address);
            poller = new Poller();
            poller.watch(socket);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            // Out of descriptors or direct memory. The port must not stay taken.
            Sockets.close(socket);
            throw e;
        }
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public int activeMtu() {
        return activeMtu;
    }

    @Override
    public PacketBuffer sendBuffer() {
        return writer.buffer;
    }

    @Override
    public boolean isWritable() {
        return writer.isWritable();
    }

    @Override
    public int reserve(Route route, int length) {
        return writer.reserve(route, length);
    }

    @Override
    public void commit(Route route, int length) {
        writer.commit(route, length);
    }

    @Override
    public void flush() {
        writer.flush();
    }

    @Override
    public boolean receive(Consumer<Arrival> receiver) {
        boolean any = reader.read(socket, address, receiver);
        for (int i = 0; i < groups.size(); i++) {
            any |= reader.read(groups.get(i).socket, groups.get(i).address, receiver);
        }
        return any;
    }

    @Override
    public long sendErrors() {
        return writer.errors();
    }

    @Override
    public void join(InetAddress group) throws IOException {
        LinuxSocket member = Sockets.openGroup(group, nic, bufferSize);
        groups.add(new Group(group, member));
        poller.watch(member);
    }

    @Override
    public void leave(InetAddress group) {
        for (Group joined : List.copyOf(groups)) {
            if (joined.address.equals(group)) {
                groups.remove(joined);
                poller.closeWatched(joined.socket);
            }
        }
    }

    @Override
    public void close() {
        List.copyOf(groups).forEach(group -> leave(group.address));
        poller.closeWatched(socket);
    }
}
