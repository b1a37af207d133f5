package io.roce4j.analyzer.internal.ends;

import io.roce4j.analyzer.internal.decode.Packet;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** What one capture point saw, kept in a temporary file so that a capture of any length fits. */
final class Spool implements Closeable {
    private final FileChannel file;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(Seen.BYTES << 12);
    private long packets;
    private long first = Long.MAX_VALUE;
    private long last = Long.MIN_VALUE;

    Spool() throws IOException {
        file = FileChannel.open(
                Files.createTempFile("roce", ".ends"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    long packets() {
        return packets;
    }

    /** Whether the capture was running at a time. */
    boolean covers(long time) {
        return time >= first && time <= last;
    }

    void add(Packet packet, long identity, int direction) throws IOException {
        packets++;
        first = Math.min(first, packet.time());
        last = Math.max(last, packet.time());
        Seen.write(packet, identity, direction, buffer);
        if (!buffer.hasRemaining()) {
            flush();
        }
    }

    /** Ends the writing. */
    void rewind() throws IOException {
        flush();
        file.position(0);
        buffer.limit(0);
    }

    /** The time of the next packet, or the largest number at the end. */
    long nextTime() throws IOException {
        if (!buffer.hasRemaining()) {
            buffer.clear();
            int read = 0;
            while (read >= 0 && buffer.hasRemaining()) {
                read = file.read(buffer);
            }
            buffer.flip();
        }
        return buffer.hasRemaining() ? buffer.getLong(buffer.position() + 2 * Long.BYTES) : Long.MAX_VALUE;
    }

    void readInto(Seen seen, boolean here, long clockOffset) {
        seen.read(buffer, here, clockOffset);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private void flush() throws IOException {
        buffer.flip();
        while (buffer.hasRemaining()) {
            file.write(buffer);
        }
        buffer.clear();
    }
}
