package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A device under test whose peer is a raw port that the test plays by hand. Both sides start at PSN 100, MTU 256. */
abstract class ScriptedPeer {
    static final int MTU = 256;
    static final int PSN = 100;
    static final int PEER_QP = 77;
    static final RemoteAddress REMOTE = new RemoteAddress(0x1000, 0x4242);

    final SimulatedNetwork network = SimulatedNetwork.create(1);
    final RawPort port = network.openRawPort(Side.address("192.0.2.9"));
    Side side;

    ScriptedPeer() {
        connect(QpType.RC, new QpAttributes());
    }

    static byte[] seal(PacketBuilder packet, InetAddress from, InetAddress to) {
        byte[] frame =
                FrameBuilder.between(from, to).sourcePort(RawPort.UDP_PORT).build(packet);
        return Arrays.copyOfRange(frame, frame.length - packet.length() - Icrc.LENGTH, frame.length);
    }

    final void connect(QpType type, QpAttributes attributes) {
        side = new Side(network.openDevice(), type);
        side.qp.connect(
                new Endpoint(port.address(), PEER_QP, PSN),
                new QpAttributes().pathMtu(MTU).sendPsn(PSN).setAll(attributes));
    }

    final PacketBuilder packet(Operation operation, int psn) {
        return PacketBuilder.of(
                        operation.on(Transport.valueOf(side.qp.config().type().name())))
                .destinationQp(side.qp.number())
                .psn(psn)
                .ackRequest(operation.kind().isRequest());
    }

    final PacketBuilder acknowledge(int psn, int syndrome) {
        return packet(Operation.ACKNOWLEDGE, psn).aeth(syndrome, 0);
    }

    /** Sends packets that arrive together. */
    final void inject(PacketBuilder... packets) {
        for (PacketBuilder packet : packets) {
            port.send(
                    side.device.address(), Unpooled.wrappedBuffer(seal(packet, port.address(), side.device.address())));
        }
        network.settle();
    }

    final List<PacketView> packets() {
        network.settle();
        List<PacketView> packets = new ArrayList<>();
        for (RawPort.Datagram datagram = port.poll(); datagram != null; datagram = port.poll()) {
            packets.add(PacketView.of(ByteBufUtil.getBytes(datagram.bytes())));
        }
        return packets;
    }

    /** Expects exactly these packets, written as "WRITE First 100", or as "ACK 100" or "0x60 100" for an Acknowledge. */
    final List<PacketView> expect(String... expected) {
        List<PacketView> packets = packets();
        assertThat(packets.stream().map(packet -> name(packet) + " " + packet.psn()))
                .containsExactly(expected);
        return packets;
    }

    private static String name(PacketView packet) {
        if (packet.opcode().kind() != Kind.ACKNOWLEDGE) {
            return packet.opcode().operation().text();
        }
        return Syndrome.isAck(packet.syndrome()) ? "ACK" : "0x" + Integer.toHexString(packet.syndrome());
    }
}
