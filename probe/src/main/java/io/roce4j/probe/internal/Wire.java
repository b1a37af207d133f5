package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.RawPort;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Packets to and from one peer. Every packet leaves through here, so this is where hazards are held back. */
public final class Wire {
    /** Part of the message about such a packet. */
    public static final String WRONG_ICRC = "a wrong ICRC";

    private static final int IDENTIFICATION = 4;
    private static final int CHECKSUM = 10;
    private static final int DONT_FRAGMENT = 0x4000;
    private static final Step FAULTLESS = new Step(Verb.INJECT);

    /** What the device lacks, as the user has said or a survey has found. */
    public final Set<Need> lacks;

    public final InetAddress local;
    public final InetAddress peer;
    final Medium medium;
    private final Settings settings;
    private final DatagramIcrc outgoingIcrc;
    private final DatagramIcrc incomingIcrc;
    private final ByteBuf outgoing = Unpooled.buffer();
    private final PacketView view = new PacketView();

    @Nullable
    Recording recording;

    long sent;

    Wire(Settings settings, Medium medium) {
        this.settings = settings;
        this.medium = medium;
        local = medium.local;
        peer = settings.peer;
        lacks = EnumSet.copyOf(settings.without);
        InetSocketAddress here = new InetSocketAddress(local, RawPort.UDP_PORT);
        InetSocketAddress there = new InetSocketAddress(settings.peer, RawPort.UDP_PORT);
        outgoingIcrc = new DatagramIcrc(here, there);
        incomingIcrc = new DatagramIcrc(there, here);
    }

    public void send(PacketBuilder packet) {
        packet.writeTo(outgoing.clear());
        send(outgoing, FAULTLESS);
    }

    /** Sends a step's packet, and returns it until the next is sent. */
    public PacketView send(Connection connection, Step step, byte[] payload) {
        return send(connection.write(step, payload, outgoing), step);
    }

    /** Sends the bytes, and the ICRC that the step asks for if they hold a BTH. */
    public PacketView send(ByteBuf packet, Step step) {
        if (packet.writerIndex() >= PacketView.BTH_LENGTH) {
            outgoingIcrc.append(packet, 0, 0);
        }
        if (step.is(Field.BAD_ICRC)) {
            spoilIcrc(packet);
        }
        Need hazard = Needs.hazardOf(Connection.view(packet, view));
        if (hazard != null && !settings.allowed.contains(hazard)) {
            throw new Unavailable(hazard.reason());
        }
        medium.pace();
        if (recording != null) {
            recording.add(frameOf(medium.headers, packet), medium.lastFrame == null);
            recording.list("sent", view);
        }
        medium.send(peer, packet);
        sent++;
        return view;
    }

    /** A receiver behind a socket accepts any ICRC that some IPv4 header explains, so none may. */
    private void spoilIcrc(ByteBuf packet) {
        int last = packet.writerIndex() - 1;
        do {
            packet.setByte(last, packet.getByte(last) + 1);
        } while (fitHeaderToIcrc(frameOf(medium.headers, packet)));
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

    public void pause(long nanos) {
        medium.pause(nanos);
    }

    private Frame frameOf(FrameBuilder headers, ByteBuf packet) {
        ByteBuf frame = Unpooled.buffer();
        headers.writeHeaders(frame, packet.readableBytes());
        return StoredFrame.of(
                LinkType.ETHERNET, nanoTime(), frame.writeBytes(packet, packet.readerIndex(), packet.readableBytes()));
    }

    /**
     * A socket hides the Identification and Don't Fragment, which the ICRC covers. This gives the frame the values that
     * were on the wire, and tells whether any make the ICRC right.
     */
    private static boolean fitHeaderToIcrc(Frame frame) {
        FrameView parts = new FrameView();
        if (parts.wrap(frame) != FrameView.Content.ROCE_V2
                || parts.transportLength() < PacketView.BTH_LENGTH + Icrc.LENGTH) {
            return false;
        }
        ByteBuf bytes = parts.buffer();
        int word = parts.networkOffset() + IDENTIFICATION;
        int end = parts.transportOffset() + parts.transportLength() - Icrc.LENGTH;
        int change = Icrc.changeThatExplains(parts.expectedIcrc(new Icrc()), bytes.getIntLE(end), end - word);
        if (parts.isIpv6() || (change & 0xFFFF & ~DONT_FRAGMENT) != 0) {
            return change == 0;
        }
        bytes.setInt(word, bytes.getInt(word) ^ change);
        bytes.setShort(parts.networkOffset() + CHECKSUM, parts.ipChecksumAt(parts.networkOffset()));
        return true;
    }

    /** Checks what a host's network stack would drop a frame for, and tells whether its ICRC is right. */
    private boolean checkFrame(Frame frame) {
        FrameView parts = new FrameView();
        ByteBuf addresses = Unpooled.wrappedBuffer(peer.getAddress(), local.getAddress());
        boolean roce = parts.wrap(frame) == FrameView.Content.ROCE_V2;
        int source = roce ? parts.networkOffset() + (parts.isIpv6() ? 8 : 12) : 0;
        String fault = null;
        if (!roce) {
            fault = "is not UDP to port 4791";
        } else if (!parts.udpLengthAgrees() || parts.capturedTransportLength() < parts.transportLength()) {
            fault = "has an IP or UDP length that does not fit it: UDP says " + (parts.transportLength() + 8);
        } else if (parts.isIpv6() == (peer instanceof Inet4Address)
                || !ByteBufUtil.equals(addresses, 0, parts.buffer(), source, addresses.capacity())) {
            fault = "is not from " + peer.getHostAddress() + " to " + local.getHostAddress();
        } else if (parts.hasBadIpChecksum()) {
            fault = "has a wrong IPv4 header checksum";
        }
        if (fault != null) {
            throw Harm.ILLEGAL_REPLY.of("a frame of " + frame.capturedLength() + " bytes " + fault);
        }
        int end = parts.transportOffset() + parts.transportLength() - Icrc.LENGTH;
        return end >= parts.transportOffset() + PacketView.BTH_LENGTH
                && parts.buffer().getIntLE(end) == parts.expectedIcrc(new Icrc());
    }

    private void checkIcrc(RawPort.Datagram datagram) {
        ByteBuf whole = medium.lastFrame;
        ByteBuf bytes = datagram.bytes();
        incomingIcrc.sourcePort(datagram.sourcePort());
        boolean plain = incomingIcrc.identification(bytes, bytes.readerIndex(), bytes.readableBytes(), 0) >= 0;
        if (plain && whole == null && recording == null) {
            return;
        }
        Frame frame = whole != null
                ? StoredFrame.of(LinkType.ETHERNET, nanoTime(), whole)
                : frameOf(FrameBuilder.between(peer, local).sourcePort(datagram.sourcePort()), bytes);
        if (recording != null) {
            recording.add(frame, whole == null);
        }
        if (!(whole == null ? fitHeaderToIcrc(frame) : checkFrame(frame)) && !lacks.contains(Need.ICRC)) {
            String diagnosis = settings.icrcDiagnosis.apply(frame);
            String text = "a packet of " + bytes.readableBytes() + " bytes has " + WRONG_ICRC;
            throw new Violation(Harm.ILLEGAL_REPLY, diagnosis.isEmpty() ? text : text + ". " + diagnosis, WRONG_ICRC);
        }
    }

    private @Nullable PacketView inspect(RawPort.@Nullable Datagram datagram) {
        if (datagram == null) {
            return null;
        }
        checkIcrc(datagram);
        int length = datagram.bytes().readableBytes();
        PacketView packet = Connection.view(datagram.bytes(), new PacketView());
        String fault = null;
        if (!packet.isComplete()) {
            fault = "is shorter than its headers, pad and ICRC";
        } else if (length % 4 != 0) {
            fault = "is not padded to a multiple of 4";
        } else if (packet.version() != 0 || (packet.partitionKey() & 0x7FFF) != 0x7FFF) {
            fault = String.format(
                    "has version %d and P_Key 0x%x, not 0 and 0xffff", packet.version(), packet.partitionKey());
        }
        if (fault != null) {
            throw Harm.ILLEGAL_REPLY.of("a packet of " + length + " bytes " + fault);
        }
        if (recording != null) {
            recording.list("got ", packet);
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
