package io.roce4j.transport.internal.memory;

import io.roce4j.transport.MemoryStore;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.util.function.ToLongFunction;

/** A heap or direct buffer with no file behind it, so that no access can fail. */
public final class BufferStore implements MemoryStore {
    private final ByteBuffer bytes;
    private volatile long address;

    private BufferStore(ByteBuffer bytes) {
        this.bytes = bytes;
    }

    /** Returns the right store for the remaining bytes of {@code buffer}. Only a mapped file can be {@code persistent}. */
    public static MemoryStore of(ByteBuffer buffer, boolean persistent) {
        ByteBuffer bytes = buffer.slice().order(ByteOrder.nativeOrder());
        return MappedStore.hasFile(buffer)
                ? new MappedStore((MappedByteBuffer) bytes, persistent)
                : new BufferStore(bytes);
    }

    /** Returns the buffer, in this machine's byte order. Its position and limit must stay. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** Returns the address of a direct buffer, asking {@code finder} the first time. */
    public long address(ToLongFunction<ByteBuffer> finder) {
        if (address == 0) {
            address = finder.applyAsLong(bytes);
        }
        return address;
    }

    @Override
    public long length() {
        return bytes.capacity();
    }

    @Override
    public void read(long offset, ByteBuffer target, int index, int length) {
        target.put(index, bytes, (int) offset, length);
    }

    @Override
    public void write(long offset, ByteBuffer source, int index, int length) {
        bytes.put((int) offset, source, index, length);
    }

    @Override
    public boolean isReadOnly() {
        return bytes.isReadOnly();
    }
}
