package io.roce4j.analyzer.html;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.StoredFrame;
import org.jspecify.annotations.Nullable;

/**
 * A frame kept for a ladder diagram.
 *
 * @param nanos since the capture's start
 * @param place where it stands in its connection, if it has one
 * @param bth null for a frame that is not RoCE
 * @param label for a frame that the dissector has few words for
 */
record KeptPacket(
        long number,
        long nanos,
        String source,
        String destination,
        @Nullable Place place,
        @Nullable Bth bth,
        @Nullable String label,
        StoredFrame frame) {

    /** @param index counts the connection's packets, which shows where a ladder skips some; 0 for a CM message */
    record Place(int connection, boolean fromA, long index) {}

    /** @param mark "resent" or "duplicate" */
    record Bth(Kind kind, int psn, int syndrome, @Nullable String mark) {
        boolean isNak() {
            return syndrome >= 0 && !Syndrome.isAck(syndrome);
        }
    }

    static KeptPacket of(ObservedPacket packet, long nanos, @Nullable Place place, Frame frame) {
        String mark = packet.isCaptureDuplicate() ? "duplicate" : packet.isResent() ? "resent" : null;
        Bth bth = new Bth(packet.opcode().kind(), packet.psn(), packet.syndrome(), mark);
        return new KeptPacket(
                packet.frame(), nanos, packet.source(), packet.destination(), place, bth, null, copy(frame));
    }

    static StoredFrame copy(Frame frame) {
        byte[] bytes = ByteBufUtil.getBytes(
                frame.buffer(), frame.offset(), Math.min(frame.capturedLength(), Limits.FRAME_BYTES));
        return new StoredFrame(
                Unpooled.wrappedBuffer(bytes),
                0,
                bytes.length,
                frame.originalLength(),
                frame.timestampNanos(),
                frame.interfaceId(),
                frame.linkType());
    }

    boolean isRequest() {
        return bth != null && bth.kind().isRequest();
    }

    boolean isBetween(String host, String other) {
        return (source.equals(host) && destination.equals(other)) || (source.equals(other) && destination.equals(host));
    }
}
