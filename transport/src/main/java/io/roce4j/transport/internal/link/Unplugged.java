package io.roce4j.transport.internal.link;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A link to nowhere: it has no socket, nothing arrives, and what it sends is lost. */
public final class Unplugged implements Link {
    private final InetAddress address;
    private final PacketBuffer buffer = PacketBuffer.of(ByteBuffer.allocateDirect(MAX_PACKET));
    private @Nullable Departures departures;

    /** Creates the link of {@code address}, which this machine need not have. */
    public Unplugged(InetAddress address) {
        this.address = address;
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public int activeMtu() {
        return Mtu.MAX;
    }

    @Override
    public int sourcePort(int qpNumber) {
        return PacketView.UDP_PORT;
    }

    @Override
    public PacketBuffer sendBuffer() {
        return buffer;
    }

    @Override
    public boolean isWritable() {
        return true;
    }

    @Override
    public int reserve(Route route, int length) {
        buffer.fields().clear();
        return 0;
    }

    @Override
    public void commit(Route route, int length) {
        Objects.requireNonNull(departures).onSent(route, 0, buffer, 0, length);
    }

    @Override
    public void flush() {}

    @Override
    public boolean receive(Consumer<Arrival> receiver) {
        return false;
    }

    @Override
    public void reportTo(Departures listener) {
        departures = listener;
    }

    @Override
    public void join(InetAddress group) {}

    @Override
    public void leave(InetAddress group) {}

    @Override
    public void close() {}
}
