package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.transport.RawPort;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Packets to and from one peer. Every packet leaves through here, so this is where hazards are held back. */
public final class Wire {
    /** As a cut: the whole packet. */
    public static final int WHOLE = Integer.MAX_VALUE;

    private final Function<Frame, String> icrcDiagnosis;
    private final InetAddress peer;
    private final Medium medium;
    private final Set<Hazard> allowed;
    private final DatagramIcrc outgoingIcrc;
    private final DatagramIcrc incomingIcrc;
    private final ByteBuf outgoing = Unpooled.buffer();
    private final PacketView view = new PacketView();
    private @Nullable Recording recording;
    private long sent;

    Wire(InetAddress peer, Medium medium, Set<Hazard> allowed, Function<Frame, String> icrcDiagnosis) {
        this.icrcDiagnosis = icrcDiagnosis;
        this.peer = peer;
        this.medium = medium;
        this.allowed = allowed;
        InetSocketAddress here = new InetSocketAddress(medium.local(), RawPort.UDP_PORT);
        InetSocketAddress there = new InetSocketAddress(peer, RawPort.UDP_PORT);
        outgoingIcrc = new DatagramIcrc(here, there);
        incomingIcrc = new DatagramIcrc(there, here);
    }

    public InetAddress local() {
        return medium.local();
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
            throw new Unavailable(hazard.need().reason());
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
            recording.add(frameOf(medium.headers(peer), outgoing));
        }
        medium.send(peer, outgoing);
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
        while (packet != null && isManagement(packet)) {
            packet = receiveAny(wait);
        }
        return packet;
    }

    /** The peer's next packet, after the checks that hold for every packet. */
    public @Nullable PacketView receiveAny(Wait wait) {
        return inspect(medium.receive(wait));
    }

    /** The next packet that comes within this time. */
    public @Nullable PacketView receiveWithin(long nanos) {
        long deadline = nanoTime() + nanos;
        PacketView packet = inspect(medium.receiveWithin(nanos));
        while (packet != null && isManagement(packet)) {
            packet = inspect(medium.receiveWithin(Math.max(0, deadline - nanoTime())));
        }
        return packet;
    }

    private static boolean isManagement(PacketView packet) {
        return packet.opcode().transport() == Transport.UD && packet.destinationQp() == PacketView.MANAGEMENT_QP;
    }

    /** A congestion notification may come at any time, and answers nothing. */
    static boolean isNotification(ByteBuf packet) {
        return packet.isReadable() && packet.getUnsignedByte(packet.readerIndex()) == Opcode.CNP.code();
    }

    /** The target's time, which is virtual in a simulation. */
    public long nanoTime() {
        return medium.timestampNanos();
    }

    /** How long an answer that is owed may take. */
    public long patienceNanos() {
        return medium.patienceNanos();
    }

    public void pause(long nanos) {
        medium.pause(nanos);
    }

    /** A socket hides the IP and UDP headers, so they are made up to fit the ICRC. */
    private Frame frameOf(FrameBuilder headers, ByteBuf packet) {
        ByteBuf frame = Unpooled.buffer();
        headers.writeHeaders(frame, packet.readableBytes());
        frame.writeBytes(packet, packet.readerIndex(), packet.readableBytes());
        return StoredFrame.of(LinkType.ETHERNET, nanoTime(), frame);
    }

    private void checkDatagram(RawPort.Datagram datagram) {
        ByteBuf bytes = datagram.bytes();
        int identification = incomingIcrc
                .sourcePort(datagram.sourcePort())
                .identification(bytes, bytes.readerIndex(), bytes.readableBytes(), 0);
        boolean right = identification != DatagramIcrc.NO_MATCH;
        if (recording != null || !right) {
            FrameBuilder headers = FrameBuilder.between(peer, local())
                    .sourcePort(datagram.sourcePort())
                    .identification(Math.max(identification, 0));
            Frame frame = frameOf(headers, bytes);
            record(frame);
            if (!right) {
                throw wrongIcrc(frame, bytes.readableBytes());
            }
        }
    }

    private void checkFrame(Frame frame) {
        record(frame);
        FrameView parts = new FrameView();
        String fault = FrameFaults.of(parts, parts.wrap(frame), peer, local());
        if (fault != null) {
            throw new Violation(
                    Violation.Harm.ILLEGAL_REPLY, "a frame of " + frame.capturedLength() + " bytes " + fault);
        }
        if (!FrameFaults.hasRightIcrc(parts)) {
            throw wrongIcrc(frame, parts.transportLength());
        }
    }

    private void record(Frame frame) {
        if (recording != null) {
            recording.add(frame);
        }
    }

    private Violation wrongIcrc(Frame frame, int length) {
        String diagnosis = icrcDiagnosis.apply(frame);
        return new Violation(
                Violation.Harm.ILLEGAL_REPLY,
                "a reply of " + length + " bytes has a wrong ICRC" + (diagnosis.isEmpty() ? "" : ". " + diagnosis));
    }

    private @Nullable PacketView inspect(RawPort.@Nullable Datagram datagram) {
        if (datagram == null) {
            return null;
        }
        ByteBuf whole = medium.lastFrame();
        if (whole == null) {
            checkDatagram(datagram);
        } else {
            checkFrame(StoredFrame.of(LinkType.ETHERNET, nanoTime(), whole));
        }
        ByteBuf bytes = datagram.bytes();
        int length = bytes.readableBytes();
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
