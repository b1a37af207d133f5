package io.roce4j.transport.internal.sim;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A raw port on a simulated network. */
final class SimulatedRawPort implements RawPort, Station {
    /** Like a socket's buffer: what would pass it is lost. */
    private static final int MAX_UNREAD = 1 << 16;

    private final Simulator network;
    private final InetAddress address;
    private final ArrayDeque<Datagram> unread = new ArrayDeque<>();
    private boolean closed;

    SimulatedRawPort(Simulator network, InetAddress address) {
        this.network = network;
        this.address = address;
    }

    @Override
    public void deliver(Wire.Flight flight) {
        if (unread.size() < MAX_UNREAD) {
            unread.addLast(new Datagram(flight.source, flight.sourcePort, Unpooled.wrappedBuffer(flight.bytes)));
        }
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public void send(InetAddress destination, ByteBuf bytes) {
        network.run(() -> {
            requireOpen();
            Checks.argument(destination.getClass() == address.getClass(), "one address is IPv4 and the other IPv6");
            network.send(address, UDP_PORT, AddressVector.to(destination), ByteBufUtil.getBytes(bytes));
        });
    }

    @Override
    public @Nullable Datagram poll() {
        return network.locked(this::takeOldest).orElse(null);
    }

    @Override
    public Optional<Datagram> await(Duration timeout) {
        network.runUntil(() -> closed || !unread.isEmpty(), timeout);
        return network.locked(this::takeOldest);
    }

    @Override
    public void shutDown() {
        closed = true;
        network.remove(address, this);
    }

    @Override
    public void close() {
        network.run(this::shutDown);
    }

    private Optional<Datagram> takeOldest() {
        requireOpen();
        return Optional.ofNullable(unread.pollFirst());
    }

    private void requireOpen() {
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the raw port is closed");
        }
    }
}
