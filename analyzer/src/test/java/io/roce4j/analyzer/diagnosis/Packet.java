package io.roce4j.analyzer.diagnosis;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;

/** A packet of a QP, or any other frame. */
final class Packet {
    private static final int SNAP_LENGTH = 128;

    final Qp from;
    final Operation operation;
    final int psn;
    Message message;
    byte[] bytes;
    int payload;
    boolean ackRequest;
    int syndrome = Syndrome.ACK;
    int msn;
    int identification;
    boolean marked;

    /** The fault that it is a sign of. */
    Planted signOf;

    boolean repeat;
    /** When it could have been sent, had nothing been ahead of it, and when it took its turn on the link. */
    long readyNanos;

    long turnNanos;
    /** When it passed the capture point, or would have. */
    long nanos;

    boolean afterRnr;

    Packet(Qp from, Operation operation, int psn) {
        this.from = from;
        this.operation = operation;
        this.psn = psn;
    }

    Packet(byte[] frame, Planted signOf) {
        this(null, null, 0);
        bytes = frame;
        this.signOf = signOf;
    }

    boolean isRequest() {
        return operation != null && operation.kind().isRequest();
    }

    /** The frame, after so many routers more than at the capture point. Data is cut, as a mirror's usually is. */
    StoredFrame frame(long time, int hops) {
        ByteBuf out = bytes == null ? Unpooled.buffer(2 * SNAP_LENGTH) : Unpooled.wrappedBuffer(bytes);
        int length = out.readableBytes();
        if (bytes == null) {
            PacketBuilder packet = transport();
            FrameBuilder path = from.path(hops)
                    .identification(identification)
                    .trafficClass((operation == Operation.CNP ? 48 << 2 : 26 << 2) | (marked ? 3 : 2));
            if (payload > SNAP_LENGTH) {
                int transport = packet.length() + payload + Icrc.LENGTH;
                path.writeHeaders(out, transport);
                length = out.writerIndex() + transport;
                packet.writeHeaders(out, payload);
            } else {
                packet.payload(
                        message != null && message.content != null && isRequest()
                                ? message.content
                                : new byte[payload]);
                out.writeBytes(from.damage.apply(path.build(packet)));
                length = out.writerIndex();
            }
        }
        return new StoredFrame(out, 0, out.readableBytes(), length, time, 0, LinkType.ETHERNET);
    }

    private PacketBuilder transport() {
        boolean cnp = operation == Operation.CNP;
        PacketBuilder packet = PacketBuilder.of(operation.on(cnp ? Transport.CNP : Transport.RC))
                .migrationRequest(!cnp)
                .destinationQp(from.peer.number)
                .psn(cnp ? 0 : (isRequest() ? from : from.peer).firstPsn + psn)
                .ackRequest(ackRequest)
                .aeth(syndrome, msn);
        return isRequest()
                ? packet.reth(
                        Workloads.BUFFER + message.length - message.remainingAt(psn),
                        message.key,
                        message.remainingAt(psn))
                : packet;
    }
}
