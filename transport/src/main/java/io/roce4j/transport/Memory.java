package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.host.ScatterStore;
import io.roce4j.transport.internal.memory.BufferStore;
import io.roce4j.transport.internal.memory.Loan;
import io.roce4j.transport.internal.memory.MemoryInsides;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that can be registered: direct or heap buffers, a mapped file or a {@link MemoryStore}, of any length, with {@code
 * long} offsets. Numbers are in this machine's byte order, as atomics see them. An offset outside throws {@link
 * IndexOutOfBoundsException}, and an access that a file or store cannot do throws {@link UncheckedIOException}.
 */
public final class Memory {
    private static final int CHUNK = 1 << 30;

    private final Part[] parts;

    /** The offset of each part, and then the length. */
    private final long[] starts;

    private final boolean persistent;
    private final boolean buffers;

    static {
        MemoryInsides.provide(new MemoryInsides() {
            @Override
            protected boolean isBuffers(Memory memory) {
                return memory.buffers;
            }

            @Override
            protected boolean scatters(Memory memory) {
                return !memory.buffers && memory.parts.length == 1 && memory.parts[0].store instanceof ScatterStore;
            }

            @Override
            protected int writeEach(Memory memory, long[] offsets, int[] ends, int pieces, ByteBuffer source) {
                long[] within = new long[pieces];
                Arrays.setAll(within, piece -> memory.within(0, offsets[piece]));
                return ((ScatterStore) memory.parts[0].store).writeEach(within, ends, pieces, source);
            }

            @Override
            protected @Nullable Loan lend(Memory memory, long offset, int length) {
                int part = memory.partOf(offset, length);
                return memory.parts[part].store instanceof BufferStore buffer
                                && buffer.bytes().isDirect()
                                && offset + length <= memory.starts[part + 1]
                        ? new Loan(buffer, (int) memory.within(part, offset), length)
                        : null;
            }
        });
    }

    /** The {@code length} bytes of a store from {@code skip} on. */
    private record Part(MemoryStore store, long skip, long length) {}

    private Memory(List<Part> all, boolean persistent) {
        this.persistent = persistent;
        parts = all.stream().filter(part -> part.length > 0).toArray(Part[]::new);
        buffers = Arrays.stream(parts).allMatch(part -> part.store instanceof BufferStore);
        starts = new long[parts.length + 1];
        for (int i = 0; i < parts.length; i++) {
            starts[i + 1] = starts[i] + parts[i].length;
        }
    }

    /** Allocates {@code length} zero bytes of direct memory, which the garbage collector frees. */
    public static Memory allocate(long length) {
        Checks.inRange("the length of memory", length, 0, Long.MAX_VALUE);
        List<ByteBuffer> buffers = new ArrayList<>();
        for (long left = length; left > 0; left -= CHUNK) {
            buffers.add(ByteBuffer.allocateDirect((int) Math.min(left, CHUNK)));
        }
        return join(buffers, false);
    }

    /** Joins the remaining bytes of direct, mapped or heap {@code buffers}, without copying them. */
    public static Memory wrap(ByteBuffer... buffers) {
        return join(List.of(buffers), false);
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
        return join(buffers, mode == FileChannel.MapMode.READ_WRITE);
    }

    /** Reaches the bytes of {@code store}, which may lie anywhere and may fail. */
    public static Memory of(MemoryStore store) {
        long length = Checks.inRange("the length of a store", store.length(), 0, Long.MAX_VALUE);
        return new Memory(List.of(new Part(store, 0, length)), store.isPersistent());
    }

    /** Returns the number of bytes. */
    public long length() {
        return starts[parts.length];
    }

    /** Tells whether any part cannot be written. */
    public boolean isReadOnly() {
        return Arrays.stream(parts).anyMatch(part -> part.store.isReadOnly());
    }

    /** Tells whether this is a file mapped for writing or a persistent store, which {@link #force} can store. */
    public boolean isPersistent() {
        return persistent;
    }

    /** Returns a view of {@code length} bytes from {@code offset} on. */
    public Memory slice(long offset, long length) {
        return new Memory(pieces(offset, length), persistent);
    }

    /** Writes a range of persistent memory to storage. On other memory it does nothing. */
    public void force(long offset, long length) {
        try {
            for (Part piece : persistent ? pieces(offset, length) : List.<Part>of()) {
                piece.store.force(piece.skip, piece.length);
            }
        } catch (IOException e) {
            throw failed("store", offset, length, e);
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
        int part = partOf(offset, 1);
        return parts[part].store instanceof BufferStore buffer
                ? buffer.bytes().get((int) within(part, offset))
                : read(offset, 1)[0];
    }

    /** Sets the byte at {@code offset}. */
    public void putByte(long offset, byte value) {
        int part = partOf(offset, 1);
        if (parts[part].store instanceof BufferStore buffer) {
            buffer.bytes().put((int) within(part, offset), value);
        } else {
            write(offset, new byte[] {value});
        }
    }

    /** Returns the 8 bytes at {@code offset} as a number. */
    public long getLong(long offset) {
        int part = partOf(offset, Long.BYTES);
        return offset + Long.BYTES <= starts[part + 1] && parts[part].store instanceof BufferStore buffer
                ? buffer.bytes().getLong((int) within(part, offset))
                : ByteBuffer.wrap(read(offset, Long.BYTES))
                        .order(ByteOrder.nativeOrder())
                        .getLong();
    }

    /** Sets the 8 bytes at {@code offset}. */
    public void putLong(long offset, long value) {
        int part = partOf(offset, Long.BYTES);
        if (offset + Long.BYTES <= starts[part + 1] && parts[part].store instanceof BufferStore buffer) {
            buffer.bytes().putLong((int) within(part, offset), value);
        } else {
            write(
                    offset,
                    ByteBuffer.allocate(Long.BYTES)
                            .order(ByteOrder.nativeOrder())
                            .putLong(value)
                            .array());
        }
    }

    private static Memory join(List<ByteBuffer> buffers, boolean persistent) {
        return new Memory(
                buffers.stream()
                        .map(buffer -> new Part(BufferStore.of(buffer, persistent), 0, buffer.remaining()))
                        .toList(),
                persistent);
    }

    private void copy(long offset, ByteBuffer other, int index, int length, boolean inward) {
        try {
            for (int part = partOf(offset, length), done = 0; done < length; part++) {
                int count = (int) Math.min(length - done, starts[part + 1] - offset - done);
                if (inward) {
                    parts[part].store.write(within(part, offset + done), other, index + done, count);
                } else {
                    parts[part].store.read(within(part, offset + done), other, index + done, count);
                }
                done += count;
            }
        } catch (IOException e) {
            throw failed(inward ? "write" : "read", offset, length, e);
        }
    }

    private static UncheckedIOException failed(String deed, long offset, long length, IOException cause) {
        return new UncheckedIOException(
                "cannot " + deed + " " + length + " bytes at offset " + offset + ": " + cause.getMessage(), cause);
    }

    private List<Part> pieces(long offset, long length) {
        List<Part> pieces = new ArrayList<>();
        long done = 0;
        for (int part = partOf(offset, length); done < length; part++) {
            long count = Math.min(length - done, starts[part + 1] - offset - done);
            pieces.add(new Part(parts[part].store, within(part, offset + done), count));
            done += count;
        }
        return pieces;
    }

    private long within(int part, long offset) {
        return parts[part].skip + offset - starts[part];
    }

    private int partOf(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, length());
        if (parts.length == 1) {
            return 0;
        }
        int found = Arrays.binarySearch(starts, offset);
        return found >= 0 ? found : -found - 2;
    }
}
