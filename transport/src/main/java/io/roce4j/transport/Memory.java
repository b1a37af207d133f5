package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Bytes that can be registered: direct or heap buffers or a mapped file, of any length, with {@code long} offsets. Numbers
 * are in this machine's byte order, as atomics see them. An offset outside throws {@link IndexOutOfBoundsException}.
 */
public final class Memory {
    private static final int CHUNK = 1 << 30;

    private final ByteBuffer[] chunks;
    /** The offset of each chunk, and then the length. */
    private final long[] starts;

    private final boolean mapped;

    private Memory(List<ByteBuffer> buffers, boolean mapped) {
        this.mapped = mapped;
        chunks = buffers.stream()
                .filter(ByteBuffer::hasRemaining)
                .map(buffer -> buffer.slice().order(ByteOrder.nativeOrder()))
                .toArray(ByteBuffer[]::new);
        starts = new long[chunks.length + 1];
        for (int i = 0; i < chunks.length; i++) {
            starts[i + 1] = starts[i] + chunks[i].capacity();
        }
    }

    /** Allocates {@code length} zero bytes of direct memory, which the garbage collector frees. */
    public static Memory allocate(long length) {
        Checks.inRange("the length of memory", length, 0, Long.MAX_VALUE);
        List<ByteBuffer> buffers = new ArrayList<>();
        for (long left = length; left > 0; left -= CHUNK) {
            buffers.add(ByteBuffer.allocateDirect((int) Math.min(left, CHUNK)));
        }
        return new Memory(buffers, false);
    }

    /** Joins the remaining bytes of direct or heap {@code buffers}, without copying them. */
    public static Memory wrap(ByteBuffer... buffers) {
        return new Memory(List.of(buffers), false);
    }

    /** Uses {@code bytes} without copying them. */
    public static Memory wrap(byte[] bytes) {
        return wrap(ByteBuffer.wrap(bytes));
    }

    /** Maps {@code length} bytes of {@code file} from {@code position} on. The channel may be closed afterwards. */
    public static Memory map(FileChannel file, FileChannel.MapMode mode, long position, long length)
            throws IOException {
        Checks.inRange("the length of a mapping", length, 0, Long.MAX_VALUE);
        List<ByteBuffer> buffers = new ArrayList<>();
        for (long done = 0; done < length; done += CHUNK) {
            buffers.add(file.map(mode, position + done, Math.min(length - done, CHUNK)));
        }
        return new Memory(buffers, mode == FileChannel.MapMode.READ_WRITE);
    }

    /** Returns the number of bytes. */
    public long length() {
        return starts[chunks.length];
    }

    /** Tells whether any part cannot be written. */
    public boolean isReadOnly() {
        return Arrays.stream(chunks).anyMatch(ByteBuffer::isReadOnly);
    }

    /** Tells whether this is a file mapped for writing, which {@link #force} can store. */
    public boolean isPersistent() {
        return mapped;
    }

    /** Returns a view of {@code length} bytes from {@code offset} on. */
    public Memory slice(long offset, long length) {
        return new Memory(pieces(offset, length), mapped);
    }

    /** Writes a range of a mapped file to storage. On other memory it does nothing. */
    public void force(long offset, long length) {
        if (mapped) {
            pieces(offset, length).forEach(piece -> ((MappedByteBuffer) piece).force());
        }
    }

    /** Copies {@code length} bytes from {@code offset} to {@code index} of {@code target}, whose position stays. */
    public void read(long offset, ByteBuffer target, int index, int length) {
        copy(offset, target, index, length, false);
    }

    /** Returns a copy of {@code length} bytes from {@code offset} on. */
    public byte[] read(long offset, int length) {
        byte[] bytes = new byte[length];
        read(offset, ByteBuffer.wrap(bytes), 0, length);
        return bytes;
    }

    /** Copies {@code length} bytes from {@code index} of {@code source}, whose position stays, to {@code offset}. */
    public void write(long offset, ByteBuffer source, int index, int length) {
        copy(offset, source, index, length, true);
    }

    /** Copies {@code bytes} to {@code offset}. */
    public void write(long offset, byte[] bytes) {
        write(offset, ByteBuffer.wrap(bytes), 0, bytes.length);
    }

    /** Returns the byte at {@code offset}. */
    public byte getByte(long offset) {
        int chunk = chunkOf(offset, 1);
        return chunks[chunk].get((int) (offset - starts[chunk]));
    }

    /** Sets the byte at {@code offset}. */
    public void putByte(long offset, byte value) {
        int chunk = chunkOf(offset, 1);
        chunks[chunk].put((int) (offset - starts[chunk]), value);
    }

    /** Returns the 8 bytes at {@code offset} as a number. */
    public long getLong(long offset) {
        int chunk = chunkOf(offset, Long.BYTES);
        return offset + Long.BYTES <= starts[chunk + 1]
                ? chunks[chunk].getLong((int) (offset - starts[chunk]))
                : ByteBuffer.wrap(read(offset, Long.BYTES))
                        .order(ByteOrder.nativeOrder())
                        .getLong();
    }

    /** Sets the 8 bytes at {@code offset}. */
    public void putLong(long offset, long value) {
        int chunk = chunkOf(offset, Long.BYTES);
        if (offset + Long.BYTES <= starts[chunk + 1]) {
            chunks[chunk].putLong((int) (offset - starts[chunk]), value);
        } else {
            write(
                    offset,
                    ByteBuffer.allocate(Long.BYTES)
                            .order(ByteOrder.nativeOrder())
                            .putLong(value)
                            .array());
        }
    }

    private void copy(long offset, ByteBuffer other, int index, int length, boolean inward) {
        for (int chunk = chunkOf(offset, length), done = 0; done < length; chunk++) {
            int at = (int) (offset + done - starts[chunk]);
            int count = Math.min(length - done, chunks[chunk].capacity() - at);
            if (inward) {
                chunks[chunk].put(at, other, index + done, count);
            } else {
                other.put(index + done, chunks[chunk], at, count);
            }
            done += count;
        }
    }

    private List<ByteBuffer> pieces(long offset, long length) {
        List<ByteBuffer> pieces = new ArrayList<>();
        long done = 0;
        for (int chunk = chunkOf(offset, length); done < length; chunk++) {
            int at = (int) (offset + done - starts[chunk]);
            int count = (int) Math.min(length - done, chunks[chunk].capacity() - at);
            pieces.add(chunks[chunk].slice(at, count));
            done += count;
        }
        return pieces;
    }

    private int chunkOf(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, length());
        if (chunks.length == 1) {
            return 0;
        }
        int found = Arrays.binarySearch(starts, offset);
        return found >= 0 ? found : -found - 2;
    }
}
