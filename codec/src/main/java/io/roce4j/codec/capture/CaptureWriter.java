package io.roce4j.codec.capture;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/**
 * Writes pcap or pcapng with nanosecond time stamps. It buffers, and closes its stream when it is closed.
 *
 * <pre>{@code
 * try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(path))) {
 *     writer.write(StoredFrame.of(LinkType.ETHERNET, nanos, bytes), List.of("the first retry"));
 * }
 * }</pre>
 */
public abstract sealed class CaptureWriter implements Closeable, Flushable permits PcapWriter, PcapngWriter {
    private static final int FLUSH_BYTES = 1 << 16;

    final ByteBuf pending = Unpooled.buffer();
    private final OutputStream stream;

    CaptureWriter(OutputStream stream) {
        this.stream = stream;
    }

    /** Starts a pcap file, whose frames must all be of one link type. */
    public static CaptureWriter pcap(OutputStream stream, LinkType linkType) {
        return new PcapWriter(stream, linkType);
    }

    /** Starts a pcapng file. Each new pair of interface id and link type among its frames becomes an interface. */
    public static CaptureWriter pcapng(OutputStream stream) {
        return new PcapngWriter(stream);
    }

    /** Writes the readable bytes of {@code ethernetFrame} as a whole frame, and leaves its indexes alone. */
    public final void write(long timestampNanos, ByteBuf ethernetFrame) throws IOException {
        write(StoredFrame.of(LinkType.ETHERNET, timestampNanos, ethernetFrame));
    }

    /** Writes a frame, such as the current one of a {@link FrameSource}. */
    public final void write(Frame frame) throws IOException {
        write(frame, List.of());
    }

    /**
     * Writes a frame with comments that Wireshark shows beside it.
     *
     * @throws IllegalArgumentException if the format cannot hold it: pcap has one link type and no comments, and a
     *     comment in pcapng has at most 65,535 bytes
     */
    public final void write(Frame frame, List<String> comments) throws IOException {
        encode(frame, comments);
        if (pending.readableBytes() >= FLUSH_BYTES) {
            flush();
        }
    }

    abstract void encode(Frame frame, List<String> comments);

    void finish() {}

    @Override
    public final void flush() throws IOException {
        pending.readBytes(stream, pending.readableBytes()).clear();
        stream.flush();
    }

    @Override
    public final void close() throws IOException {
        try (stream) {
            finish();
            flush();
        }
    }
}
