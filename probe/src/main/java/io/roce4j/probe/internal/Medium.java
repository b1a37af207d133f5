package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.transport.RawPort;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** How packets travel and time passes: on the simulated network, over UDP, or in an HDL simulation. */
interface Medium {
    InetAddress local();

    /** Returns when the next packet may be sent. */
    default void pace() {}

    /** Sends a UDP payload. */
    void send(InetAddress peer, ByteBuf packet);

    RawPort.@Nullable Datagram receive(Wait wait);

    RawPort.@Nullable Datagram receiveWithin(long nanos);

    /** Lets time pass, and keeps what arrives. */
    void pause(long nanos);

    long timestampNanos();

    /** What stands before a packet that is sent. */
    default FrameBuilder headers(InetAddress peer) {
        return FrameBuilder.between(local(), peer).sourcePort(RawPort.UDP_PORT);
    }

    /** The whole frame of the datagram received last, unless a socket hides it. */
    default @Nullable ByteBuf lastFrame() {
        return null;
    }
}
