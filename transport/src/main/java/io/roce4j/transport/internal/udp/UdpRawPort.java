package io.roce4j.transport.internal.udp;

import io.netty.buffer.ByteBuf;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.link.Departures;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.link.Route;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A raw port on a UDP socket. */
public final class UdpRawPort implements RawPort, Departures {
    private static final long INTERRUPT_CHECK_NANOS = 50_000_000;

    private final Poller poller;
    private final UdpLink link;
    private final ArrayDeque<Datagram> unread = new ArrayDeque<>();
    private @Nullable String refusal;
    private boolean closed;

    /** Binds port 4791 of {@code address}. */
    public UdpRawPort(InetAddress address) throws IOException {
        poller = new Poller();
        try {
            link = new UdpLink(address, new DeviceOptions(), poller);
        } catch (IOException | RuntimeException e) {
            poller.close();
            throw e;
        }
        link.reportTo(this);
    }

    @Override
    public InetAddress address() {
        return link.address();
    }

    @Override
    public void send(InetAddress destination, ByteBuf bytes) {
        requireOpen();
        int length = Checks.inRange("the length of a datagram", bytes.readableBytes(), 0, DatagramWriter.MAX_DATAGRAM);
        Route route = Route.of(address(), UDP_PORT, AddressVector.to(destination));
        link.reserve(route, length);
        link.sendBuffer().fields().writeBytes(bytes, bytes.readerIndex(), length);
        link.commit(route, length);
        refusal = null;
        link.flush();
        if (refusal != null) {
            throw new UncheckedIOException(
                    new IOException("a packet of " + length + " bytes cannot be sent: " + refusal));
        }
    }

    @Override
    public void onSent(Route route, int identification, PacketBuffer buffer, int offset, int length) {}

    @Override
    public void onRefused(Route route, String reason) {
        refusal = reason;
    }

    @Override
    public @Nullable Datagram poll() {
        requireOpen();
        link.flush();
        if (unread.isEmpty()) {
            link.receive(arrival -> unread.addLast(arrival.toDatagram()));
        }
        return unread.pollFirst();
    }

    @Override
    public Optional<Datagram> await(Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + Engine.nanos(timeout);
        while (true) {
            Datagram datagram = poll();
            long left = deadline - System.nanoTime();
            if (datagram != null || left <= 0) {
                return Optional.ofNullable(datagram);
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            poller.await(Math.min(left, INTERRUPT_CHECK_NANOS));
        }
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            link.close();
            poller.close();
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the raw port is closed");
        }
    }
}
