package io.roce4j.transport.internal.sim;

import io.roce4j.transport.SwitchPort;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** One switch with an output queue for each address. A queue is kept as the time at which it will have drained. */
final class Switch {
    /** What {@link #forward} returns for a packet that found no room. */
    static final long DROPPED = -1;

    /** Ethernet with its gaps, IPv4 and UDP. */
    private static final int FRAMING = 66;

    /** A sender hands its adapter no more than this, so that a new rate takes effect at once. */
    private static final int ADAPTER_BYTES = 64 << 10;

    private final SwitchPort settings;
    private final SplittableRandom random;
    private final double nanosPerByte;
    private final Map<InetAddress, Port> ports = new HashMap<>();

    private static final class Port {
        double inboundBusyUntil;
        double outboundBusyUntil;
        long packets;
        long marked;
        long dropped;
    }

    Switch(SwitchPort settings, SplittableRandom random) {
        this.settings = settings;
        this.random = random;
        nanosPerByte = 8e9 / settings.bitsPerSecond();
    }

    /** Returns the time from which {@code source} has room for more packets. */
    long writableFrom(InetAddress source) {
        return (long) (port(source).inboundBusyUntil - ADAPTER_BYTES * nanosPerByte);
    }

    /** Returns the time at which a packet that {@code source} sends now has reached the switch. */
    long enter(long now, InetAddress source, int length) {
        Port port = port(source);
        port.inboundBusyUntil = Math.max((double) now, port.inboundBusyUntil) + (length + FRAMING) * nanosPerByte;
        return (long) port.inboundBusyUntil;
    }

    /** Decides whether to mark an ECN-capable packet as it leaves, which tells its sender soonest of the queue behind it. */
    boolean marks(long now, InetAddress receiver) {
        Port port = port(receiver);
        double queued = queued(now, port);
        double ramp = (queued - settings.markFrom()) / (settings.markAllFrom() - settings.markFrom());
        boolean marks = queued >= settings.markAllFrom() || random.nextDouble() < ramp * settings.markProbability();
        port.marked += marks ? 1 : 0;
        return marks;
    }

    /** Returns the time at which a packet that joins the queue now has left it, or {@link #DROPPED}. */
    long forward(long now, InetAddress receiver, int length) {
        Port port = port(receiver);
        if (queued(now, port) + length + FRAMING > settings.queueBytes()) {
            port.dropped++;
            return DROPPED;
        }
        port.packets++;
        port.outboundBusyUntil = Math.max((double) now, port.outboundBusyUntil) + (length + FRAMING) * nanosPerByte;
        return (long) port.outboundBusyUntil;
    }

    SwitchPort.Counts counts(InetAddress receiver) {
        Port port = port(receiver);
        return new SwitchPort.Counts(port.packets, port.marked, port.dropped);
    }

    private double queued(long now, Port port) {
        return Math.max(0, port.outboundBusyUntil - now) / nanosPerByte;
    }

    private Port port(InetAddress address) {
        return ports.computeIfAbsent(address, key -> new Port());
    }
}
