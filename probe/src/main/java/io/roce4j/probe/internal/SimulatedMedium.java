package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.SimulatedNetwork;
import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The device runs only when an answer is looked for, so packets sent back to back arrive together. */
final class SimulatedMedium extends Medium {
    /** Longer than a device holds back a packet, even after a congestion notification. */
    static final Duration PATIENCE = Duration.ofMillis(100);

    private final SimulatedNetwork network;
    private final RawPort port;

    SimulatedMedium(SimulatedNetwork network, InetAddress local, InetAddress peer) {
        super(local, peer);
        this.network = network;
        port = network.openRawPort(local);
    }

    @Override
    public void send(InetAddress peer, ByteBuf packet) {
        port.send(peer, packet);
    }

    @Override
    public RawPort.@Nullable Datagram receiveWithin(long nanos) {
        network.settle();
        try {
            return port.await(Duration.ofNanos(nanos)).orElse(null);
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    @Override
    public void pause(long nanos) {
        network.advance(Duration.ofNanos(nanos));
    }

    @Override
    public RawPort.@Nullable Datagram receive(Wait wait) {
        RawPort.Datagram datagram = port.poll();
        if (datagram == null && wait != Wait.QUIET) {
            network.settle();
            datagram = port.poll();
        }
        if (datagram == null && wait != Wait.NONE) {
            network.advance(PATIENCE);
            datagram = port.poll();
        }
        return datagram;
    }

    @Override
    public long timestampNanos() {
        return network.nanoTime();
    }
}
