package io.roce4j.transport.internal.udp;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.internal.link.Addresses;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Departures;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.Loan;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A link over one UDP socket, and one more for each source port and multicast group.  */
final class UdpLink implements Link {
    /** The IP, UDP and longest RoCE headers and the ICRC; on IPv4, the allowance that rxe makes. */
    private static final int IPV4_OVERHEAD = 80;

    private static final int IPV6_OVERHEAD = 84;
    private static final int LAST_PORT = 0xFFFF;

    private final Poller poller;
    private final DatagramWriter writer;
    private final InetAddress address;
    private final Sockets sockets;
    private final int activeMtu;
    private final int socket;
    private final DatagramReader reader;
    private final List<Group> groups = new ArrayList<>();

    /** The sockets that only send, by their ports. */
    private final Map<Integer, Integer> senders = new HashMap<>();

    private final int[] sourcePorts;
    private boolean closed;

    private record Group(InetAddress address, int socket) {}

    UdpLink(InetAddress address, DeviceOptions options, Poller poller) throws IOException {
        this.poller = poller;
        Addresses.requireUnicast(address);
        this.address = address;
        sockets = new Sockets(address, options.socketBuffer());
        int room = sockets.interfaceMtu() - (address instanceof Inet4Address ? IPV4_OVERHEAD : IPV6_OVERHEAD);
        activeMtu = Integer.highestOneBit(Math.max(Mtu.MIN, Math.min(Mtu.MAX, room)));
        socket = sockets.open(PacketView.UDP_PORT);
        try {
            sourcePorts =
                    options.sourcePorts() == 1 ? new int[] {PacketView.UDP_PORT} : openSenders(options.sourcePorts());
            writer = new DatagramWriter(address, sockets, port -> senders.getOrDefault(port, socket));
            reader = new DatagramReader(address);

            poller.watch(socket);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            // Out of descriptors or direct memory. The ports must not stay taken.
            senders.values().forEach(Libc::close);
            Libc.close(socket);
            throw e;
        }
    }

    private int[] openSenders(int count) throws IOException {
        for (int port = FIRST_SOURCE_PORT; senders.size() < count; port++) {
            try {
                senders.put(port, sockets.open(port));
            } catch (BindException taken) {
                if (port == LAST_PORT) {
                    throw taken;
                }
            }
        }
        return senders.keySet().stream().mapToInt(port -> port).sorted().toArray();
    }

    @Override
    public int sourcePort(int qpNumber) {
        return sourcePorts[qpNumber % sourcePorts.length];
    }

    @Override
    public boolean borrows() {
        return true;
    }

    @Override
    public void borrow(int index, Loan payload) {
        writer.borrow(index, payload);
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
        // The numbers of closed descriptors may be another's by now.
        if (!closed) {
            writer.flush();
        }
    }

    @Override
    public boolean receive(Consumer<Arrival> receiver) {
        boolean any = !closed && reader.read(socket, address, receiver);
        for (int i = 0; i < groups.size(); i++) {
            any |= reader.read(groups.get(i).socket, groups.get(i).address, receiver);
        }
        return any;
    }

    @Override
    public void notePause() {
        writer.notePause();
    }

    @Override
    public void reportTo(Departures departures) {
        writer.departures = departures;
    }

    @Override
    public void join(InetAddress group) throws IOException {
        int member = sockets.openGroup(group);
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
        closed = true;
        senders.values().forEach(Libc::close);
        poller.closeWatched(socket);
    }
}
