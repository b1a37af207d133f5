package io.roce4j.transport.internal.link;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;

/**
 * Two views of the same bytes.
 *
 * @param fields for the codec, which reads and writes headers
 * @param bytes for copies from and to registered memory
 */
public record PacketBuffer(ByteBuf fields, ByteBuffer bytes) {
    /** Returns both views of {@code bytes}. */
    public static PacketBuffer of(ByteBuffer bytes) {
        return new PacketBuffer(Unpooled.wrappedBuffer(bytes), bytes);
    }
}
