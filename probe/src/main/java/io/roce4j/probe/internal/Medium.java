package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.transport.RawPort;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** How packets travel and time passes: on the simulated network, over UDP, or in an HDL simulation. */
abstract class Medium {
    final InetAddress local;

    /** The whole frame of the datagram received last, or null if a socket hides it. */
    @Nullable
    ByteBuf lastFrame;

    /** What stands before a packet that is sent. */
    final FrameBuilder headers;

    Medium(InetAddress local, InetAddress peer) {
        this.local = local;
        headers = FrameBuilder.between(local, peer).sourcePort(RawPort.UDP_PORT);
    }

    /** Returns when the next packet may be sent. */
    void pace() {}

    /** Sends a UDP payload. */
    abstract void send(InetAddress peer, ByteBuf packet);

    abstract RawPort.@Nullable Datagram receive(Wait wait);

    abstract RawPort.@Nullable Datagram receiveWithin(long nanos);

    /** Lets time pass, and keeps what arrives. */
    abstract void pause(long nanos);

    abstract long timestampNanos();
}
