package io.roce4j.transport;

import io.netty.buffer.ByteBuf;
import io.roce4j.transport.internal.udp.UdpRawPort;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An address on a link with no device behind it, for sending hand-made packets and seeing the answers. */
public interface RawPort extends Resource {
    /** The UDP port that a raw port listens on and sends from. */
    int UDP_PORT = 4791;

    /**
     * One packet as it arrived, its ICRC unchecked.
     *
     * @param source the sender's address
     * @param sourcePort the sender's UDP port
     * @param bytes the UDP payload, from the BTH through the ICRC; it needs no release
     */
    record Datagram(InetAddress source, int sourcePort, ByteBuf bytes) {}

    /** Opens a raw port on a UDP socket at the local {@code address}. It belongs to one thread at a time. */
    static RawPort open(InetAddress address) throws IOException {
        return new UdpRawPort(address);
    }

    /** Returns the port's address. */
    InetAddress address();

    /**
     * Sends the readable bytes unchanged, as one UDP payload to port 4791. The ICRC is the caller's business: an IPv4
     * header has Identification 0 and the DF flag.
     *
     * @throws java.io.UncheckedIOException if the operating system refuses it, as it does one above the route's MTU
     */
    void send(InetAddress destination, ByteBuf bytes);

    /** Returns the oldest packet that has arrived, or null. No time passes. */
    @Nullable
    Datagram poll();

    /** Returns the oldest packet, waiting up to {@code timeout} for one. */
    Optional<Datagram> await(Duration timeout) throws InterruptedException;
}
