package io.roce4j.codec.capture;

import io.netty.buffer.ByteBuf;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads pcap, pcapng and ERF, plain or compressed with gzip or zstd, from a file or a pipe of any length. It neither copies
 * nor allocates per frame: {@link #buffer()} is a heap buffer over a large array that is reused.
 *
 * <pre>{@code
 * try (CaptureReader reader = CaptureReader.open(path)) {
 *     while (reader.next()) {
 *         System.out.println(reader.timestampNanos() + " " + reader.originalLength());
 *     }
 * }
 * }</pre>
 */
public final class CaptureReader implements BatchSource {
    private final InputWindow input;
    private final RecordParser parser;
    private boolean mayWait = true;

    private CaptureReader(InputWindow input) throws IOException {
        this.input = input;
        int magic = input.fill(Integer.BYTES) ? input.int32(0) : 0;
        if (magic == PcapngParser.SECTION_HEADER) {
            parser = new PcapngParser(input);
        } else if (PcapParser.recognises(magic)) {
            parser = new PcapParser(input);
        } else if (ErfParser.recognises(input)) {
            parser = new ErfParser(input);
        } else {
            throw input.notACapture();
        }
    }

    /**
     * Opens a file or a named pipe. The content decides the format, not the name.
     *
     * @throws NotACaptureException if it is something else
     * @throws DamagedCaptureException if it is compressed, and not even its start can be unpacked
     */
    public static CaptureReader open(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new NotACaptureException(file.toString(), "it is a directory");
        }
        ReadableByteChannel channel = Files.newByteChannel(file);
        CaptureReader reader = open(Channels.newInputStream(channel), channel, file.toString());
        reader.mayWait = !Files.isRegularFile(file);
        return reader;
    }

    /**
     * Reads from a stream, which needs no buffering and is closed with the reader. A {@link FileInputStream}, also
     * of a pipe, is read with the fewest copies.
     *
     * @param name what to call the stream in messages
     * @throws NotACaptureException if it is something else
     * @throws DamagedCaptureException if it is compressed, and not even its start can be unpacked
     */
    public static CaptureReader open(InputStream stream, String name) throws IOException {
        // A subclass may read otherwise than its channel does.
        boolean plain = stream.getClass() == FileInputStream.class;
        return open(stream, plain ? ((FileInputStream) stream).getChannel() : null, name);
    }

    private static CaptureReader open(InputStream stream, @Nullable ReadableByteChannel channel, String name)
            throws IOException {
        try {
            return new CaptureReader(new InputWindow(stream, channel, name));
        } catch (IOException e) {
            stream.close();
            throw e;
        }
    }

    @Override
    public boolean next() throws IOException {
        return parser.next();
    }

    @Override
    public boolean read(FrameBatch batch) throws IOException {
        batch.clear();
        input.moveToBatch(batch.buffer);
        boolean more = parser.next();
        batch.buffer = input.buffer();
        if (more) {
            parser.addFrameTo(batch);
            parser.addBuffered(batch);
        }
        return more;
    }

    @Override
    public boolean mayWait() {
        return mayWait;
    }

    @Override
    public boolean hasBufferedFrame() {
        return parser.hasBufferedFrame();
    }

    @Override
    public ByteBuf buffer() {
        return input.buffer();
    }

    @Override
    public int offset() {
        return parser.offset;
    }

    @Override
    public int capturedLength() {
        return parser.capturedLength;
    }

    @Override
    public int originalLength() {
        return parser.originalLength;
    }

    @Override
    public long timestampNanos() {
        return parser.timestampNanos;
    }

    @Override
    public int interfaceId() {
        return parser.interfaceId;
    }

    @Override
    public LinkType linkType() {
        return parser.linkType;
    }

    @Override
    public long droppedFrames() {
        return parser.droppedFrames;
    }

    /** {@inheritDoc} Any thread may call this. */
    @Override
    public long bytesRead() {
        return input.bytesRead();
    }

    @Override
    public void close() throws IOException {
        input.close();
    }
}
