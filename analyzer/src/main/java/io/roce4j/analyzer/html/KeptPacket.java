package io.roce4j.analyzer.html;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.dissect.Dissection;
import io.roce4j.analyzer.dissect.Dissector;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.analyzer.dissect.Node;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.StoredFrame;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A frame kept for a ladder diagram.
 *
 * @param nanos since the capture's start
 * @param from the side of the connection that sent it, "a" or "b"; empty for a frame of no connection or another one
 * @param index its place among its connection's frames, which shows where a ladder skips some
 * @param mark "resent", "duplicate" or empty
 */
record KeptPacket(long number, long nanos, String from, long index, String mark, StoredFrame frame) {
    /** These count from other frames, which a dissector of one frame has not seen. */
    private static final Set<String> RELATIVE_TIMES = Set.of("frame.time_relative", "frame.time_delta");

    static KeptPacket outsideConnection(long number, long nanos, Frame frame) {
        return new KeptPacket(number, nanos, "", 0, "", copy(frame));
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

    /** Returns what the ladder needs. */
    Map<String, Object> step() {
        return Map.of("frame", number, "seconds", nanos / 1e9, "from", from, "index", index, "mark", mark);
    }

    /** Returns what the ladder's label and the inspector need; a node without a value is a heading. */
    Map<String, Object> details() {
        Dissection dissection = new Dissector().dissect(number, frame, FrameNotes.NONE);
        List<List<Object>> tree = dissection.tree().stream()
                .filter(node -> !RELATIVE_TIMES.contains(node.name()))
                .map(KeptPacket::row)
                .toList();
        return Map.of(
                "summary",
                dissection.summary(),
                "tree",
                tree,
                "bytes",
                Base64.getEncoder().encodeToString(dissection.bytes()));
    }

    private static List<Object> row(Node node) {
        return node.isHeading()
                ? List.of(node.offset(), node.length(), node.label())
                : List.of(node.offset(), node.length(), node.label(), node.display());
    }
}
