package io.roce4j.transport.internal.responder;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.Counter;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.PacketBuffer;
import io.roce4j.transport.internal.memory.BufferList;
import io.roce4j.transport.internal.memory.Staging;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The responder of a datagram queue pair. */
final class UdResponder implements Responder {
    private static final int UDP_HEADER_LENGTH = 8;
    private static final int IPV4_HEADER_LENGTH = 20;

    private final QpContext qp;
    private final Staging.Writer writer;
    private final PacketBuffer headers = PacketBuffer.of(ByteBuffer.allocate(128));
    private @Nullable HeaderKey written;
    private int grhIndex;

    /** All that the network header depends on. */
    private record HeaderKey(
            InetAddress source,
            InetAddress destination,
            int length,
            int identification,
            int trafficClass,
            int hopLimit) {}

    UdResponder(QpContext qp) {
        this.qp = qp;
        writer = qp.engine.staging.new Writer();
    }

    @Override
    public void onRequest(PacketView packet, Arrival arrival) {
        if (packet.queueKey() != qp.qkey || !Refusal.hasLegalSize(packet, qp.mtu)) {
            qp.count((packet.queueKey() != qp.qkey ? Refusal.QKEY : Refusal.PACKET_LENGTH).counter);
            qp.count(Counter.PACKETS_DROPPED);
            return;
        }
        int length = QueuePair.GRH_LENGTH + packet.payloadLength();
        ReceiveQueue.Receive receive = qp.receives.peek();
        if (receive == null || receive.buffers.length() < length) {
            qp.count((receive == null ? Refusal.NO_RECEIVE : Refusal.SEND_TOO_LONG).counter);
            qp.count(Counter.UNRELIABLE_DROPS);
            return;
        }
        qp.receives.take();
        Refusal refusal = place(receive.buffers, packet, arrival);
        if (refusal == null) {
            qp.completeReceive(receive, length, packet, arrival.source);
        } else {
            qp.count(refusal.counter);
            qp.failReceive(receive, refusal.effect.status);
            refusal.end(qp);
        }
    }

    private @Nullable Refusal place(BufferList buffers, PacketView packet, Arrival arrival) {
        writeNetworkHeader(arrival);
        try {
            boolean placed = buffers.scatter(writer, 0, headers.bytes(), grhIndex, QueuePair.GRH_LENGTH, false)
                    && buffers.scatter(
                            writer,
                            QueuePair.GRH_LENGTH,
                            arrival.buffer.bytes(),
                            packet.payloadOffset(),
                            packet.payloadLength(),
                            false);
            return placed ? null : Refusal.RECEIVE_KEY;
        } catch (RuntimeException e) {
            return Refusal.ofMemory(qp, e);
        }
    }

    /** Makes the 40 bytes that open a receive: the IPv6 header, or 20 zeros and the IPv4 header. */
    private void writeNetworkHeader(Arrival arrival) {
        HeaderKey key = new HeaderKey(
                arrival.source,
                arrival.destination,
                arrival.length,
                arrival.identification,
                arrival.trafficClass,
                arrival.hopLimit);
        if (key.equals(written)) {
            return;
        }
        written = key;
        ByteBuf out = headers.fields().clear().writeZero(IPV4_HEADER_LENGTH);
        int ipIndex = arrival.writeHeaders(out);
        out.setZero(0, ipIndex);
        grhIndex = out.writerIndex() - UDP_HEADER_LENGTH - QueuePair.GRH_LENGTH;
    }
}
