package io.roce4j.transport.internal.memory;

import io.roce4j.transport.MemoryStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.Pipe;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A mapped file. Touching a page that was cut off, or that the disk has no room for, makes the JVM skip the copy and
 * report it late or never. The kernel reports it at once, so every byte goes through a pipe.
 */
final class MappedStore implements MemoryStore {
    /** Empty pipes: as many as threads have ever copied at one time. */
    private static final Queue<Pipe> IDLE_PIPES = new ConcurrentLinkedQueue<>();

    private final MappedByteBuffer bytes;
    private final boolean persistent;

    MappedStore(MappedByteBuffer bytes, boolean persistent) {
        this.bytes = bytes;
        this.persistent = persistent;
    }

    /** Every direct buffer is a {@link MappedByteBuffer}, but only one with a file looks at the range that it is to force. */
    static boolean hasFile(ByteBuffer buffer) {
        try {
            if (buffer instanceof MappedByteBuffer direct) {
                direct.force(-1, 0);
            }
            return false;
        } catch (IndexOutOfBoundsException looked) {
            return true;
        }
    }

    @Override
    public long length() {
        return bytes.capacity();
    }

    @Override
    public void read(long offset, ByteBuffer target, int index, int length) throws IOException {
        copy(bytes.slice((int) offset, length), target.slice(index, length));
    }

    @Override
    public void write(long offset, ByteBuffer source, int index, int length) throws IOException {
        copy(source.slice(index, length), bytes.slice((int) offset, length));
    }

    @Override
    public boolean isReadOnly() {
        return bytes.isReadOnly();
    }

    @Override
    public boolean isPersistent() {
        return persistent;
    }

    @Override
    public void force(long offset, long length) throws IOException {
        bytes.force((int) offset, (int) length);
        if (length > 0) {
            // Forcing pages that were cut off succeeds, and a cut takes the last page first.
            read(offset + length - 1, ByteBuffer.allocate(1), 0, 1);
        }
    }

    private static void copy(ByteBuffer from, ByteBuffer to) throws IOException {
        if (to.isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        Pipe pipe = idlePipe();
        try {
            while (to.hasRemaining()) {
                pipe.sink().write(from);
                pipe.source().read(to);
            }
        } catch (IOException e) {
            throw new IOException("the mapped file was cut short or unmapped, or its disk is full or failing", e);
        } finally {
            if (to.hasRemaining()) {
                // What is left in the pipe must never reach another copy.
                pipe.sink().close();
                pipe.source().close();
            } else {
                IDLE_PIPES.add(pipe);
            }
        }
    }

    private static Pipe idlePipe() throws IOException {
        Pipe pipe = IDLE_PIPES.poll();
        if (pipe == null) {
            pipe = Pipe.open();
            // A blocking channel would also be closed by an interrupt.
            pipe.sink().configureBlocking(false);
            pipe.source().configureBlocking(false);
        }
        return pipe;
    }
}
