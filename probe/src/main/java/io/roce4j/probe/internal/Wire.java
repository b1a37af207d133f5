package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.transport.RawPort;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Packets to and from one peer. Every packet leaves through here, so this is where hazards are held back. */
public final class Wire {
    /** As a cut: the whole packet. */
    public static final int WHOLE = Integer.MAX_VALUE;

    private final RawPort port;
    private final InetAddress peer;
    private final Medium medium;
    private final Set<Hazard> allowed;
    private final DatagramIcrc outgoingIcrc;
    private final DatagramIcrc incomingIcrc;
    private final ByteBuf outgoing = Unpooled.buffer();
    private final PacketView view = new PacketView();
    private @Nullable Recording recording;
    private long sent;

    Wire(RawPort port, InetAddress peer, Medium medium, Set<Hazard> allowed) {
        this.port = port;
        this.peer = peer;
        this.medium = medium;
        this.allowed = allowed;
        InetSocketAddress here = new InetSocketAddress(port.address(), RawPort.UDP_PORT);
        InetSocketAddress there = new InetSocketAddress(peer, RawPort.UDP_PORT);
        outgoingIcrc = new DatagramIcrc(here, there);
        incomingIcrc = new DatagramIcrc(there, here);
    }

    public InetAddress local() {
        return port.address();
    }

    public InetAddress peer() {
        return peer;
    }

    public long packetsSent() {
        return sent;
    }

    public void recordTo(@Nullable Recording target) {
        recording = target;
    }

    /** Throws {@link Unavailable} unless the user has accepted the hazard. */
    public void require(Hazard hazard) {
        if (!allowed.contains(hazard)) {
            throw new Unavailable(hazard.reason());
        }
    }

    public void send(PacketBuilder packet) {
        send(packet, false, WHOLE);
    }

    /** Sends the packet's first {@code cut} bytes, and then the ICRC of what was kept. */
    public void send(PacketBuilder packet, boolean badIcrc, int cut) {
        packet.writeTo(outgoing.clear());
        transmit(badIcrc, cut);
    }

    /** Like {@link #send(PacketBuilder, boolean, int)}, for bytes that no builder writes. */
    public void send(byte[] packet, boolean badIcrc, int cut) {
        outgoing.clear().writeBytes(packet);
        transmit(badIcrc, cut);
    }

    private void transmit(boolean badIcrc, int cut) {
        outgoing.writerIndex(Math.min(cut, outgoing.writerIndex()));
        if (outgoing.writerIndex() >= PacketView.BTH_LENGTH) {
            outgoingIcrc.append(outgoing, 0, 0);
        }
        if (badIcrc && outgoing.isReadable()) {
            spoilIcrc();
        }
        int length = outgoing.writerIndex();
        Hazard hazard = length < PacketView.BTH_LENGTH ? Hazard.DANGEROUS : Hazard.of(view.wrap(outgoing, 0, length));
        if (hazard != null) {
            require(hazard);
        }
        medium.pace();
        if (recording != null) {
            FrameBuilder headers = FrameBuilder.between(local(), peer)
                    .sourcePort(RawPort.UDP_PORT)
                    .identification(0);
            recording.add(medium.timestampNanos(), headers, outgoing);
        }
        port.send(peer, outgoing);
        sent++;
    }

    /** A receiver behind a socket accepts any ICRC that some IPv4 Identification explains, so none may. */
    private void spoilIcrc() {
        int last = outgoing.writerIndex() - 1;
        do {
            outgoing.setByte(last, outgoing.getByte(last) + 1);
        } while (outgoingIcrc.identification(outgoing, 0, last + 1, 0) != DatagramIcrc.NO_MATCH);
    }

    /** Like {@link #receiveAny}, without what the peer's connection manager sends, which may come at any time. */
    public @Nullable PacketView receive(Wait wait) {
        PacketView packet = receiveAny(wait);
        while (packet != null
                && packet.opcode().transport() == Transport.UD
                && packet.destinationQp() == PacketView.MANAGEMENT_QP) {
            packet = receiveAny(wait);
        }
        return packet;
    }

    /** The peer's next packet, after the checks that hold for every packet. */
    public @Nullable PacketView receiveAny(Wait wait) {
        RawPort.Datagram datagram = medium.receive(wait);
        if (datagram == null) {
            return null;
        }
        ByteBuf bytes = datagram.bytes();
        int length = bytes.readableBytes();
        int identification =
                incomingIcrc.sourcePort(datagram.sourcePort()).identification(bytes, bytes.readerIndex(), length, 0);
        if (recording != null) {
            FrameBuilder headers = FrameBuilder.between(peer, local())
                    .sourcePort(datagram.sourcePort())
                    .identification(Math.max(identification, 0));
            recording.add(medium.timestampNanos(), headers, bytes);
        }
        if (identification == DatagramIcrc.NO_MATCH) {
            throw new Violation(Violation.Harm.ILLEGAL_REPLY, "a reply of " + length + " bytes has a wrong ICRC");
        }
        PacketView packet = new PacketView().wrap(bytes, bytes.readerIndex(), length);
        if (!packet.isComplete()
                || length % 4 != 0
                || packet.version() != 0
                || (packet.partitionKey() & 0x7FFF) != 0x7FFF) {
            throw new Violation(
                    Violation.Harm.ILLEGAL_REPLY, "a reply has a wrong length, version or P_Key: " + packet);
        }
        return packet;
    }

    /** Forgets what an earlier case left on its way. */
    public void discardPending(Wait wait) {
        int left = 1 << 20;
        while (left > 0 && medium.receive(wait) != null) {
            left--;
        }
    }
}
