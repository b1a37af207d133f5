package io.roce4j.codec.capture;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/**
 * A frame that stays valid, unlike the current frame of a {@link FrameSource}.
 *
 * @param buffer holds the frame
 * @param offset index of its first byte
 * @param capturedLength bytes present
 * @param originalLength bytes on the wire
 * @param timestampNanos nanoseconds since 1970
 * @param interfaceId the capturing interface
 * @param linkType what the frame starts with
 */
public record StoredFrame(
        ByteBuf buffer,
        int offset,
        int capturedLength,
        int originalLength,
        long timestampNanos,
        int interfaceId,
        LinkType linkType)
        implements Frame {

    /** Returns a whole frame of interface 0 over the readable bytes of {@code bytes}, without copying them. */
    public static StoredFrame of(LinkType linkType, long timestampNanos, ByteBuf bytes) {
        int length = bytes.readableBytes();
        return new StoredFrame(bytes, bytes.readerIndex(), length, length, timestampNanos, 0, linkType);
    }

    /** Returns a copy of {@code frame} on the heap. */
    public static StoredFrame copyOf(Frame frame) {
        return new StoredFrame(
                Unpooled.wrappedBuffer(ByteBufUtil.getBytes(frame.buffer(), frame.offset(), frame.capturedLength())),
                0,
                frame.capturedLength(),
                frame.originalLength(),
                frame.timestampNanos(),
                frame.interfaceId(),
                frame.linkType());
    }
}
