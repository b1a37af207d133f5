package io.roce4j.transport;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Bytes that the device reaches only by asking, such as those of another process. {@link Memory#of} makes them
 * registrable.
 *
 * <p>An access that throws fails the request that needed it and that request's queue pair, and nothing else. Offsets and
 * lengths have been checked. The device calls under its lock, so an access must be quick and must not call the device.
 */
public interface MemoryStore {
    /** Returns the number of bytes, which never changes. */
    long length();

    /** Copies all {@code length} bytes from {@code offset} to {@code index} of {@code target}, whose position and limit stay. */
    void read(long offset, ByteBuffer target, int index, int length) throws IOException;

    /** Copies all {@code length} bytes from {@code index} of {@code source}, whose position and limit stay, to {@code offset}. */
    void write(long offset, ByteBuffer source, int index, int length) throws IOException;

    /** Tells whether writing is ruled out. */
    default boolean isReadOnly() {
        return false;
    }

    /** Tells whether {@link #force} makes bytes durable. */
    default boolean isPersistent() {
        return false;
    }

    /** Writes a range to storage. It is called only if the store is persistent. */
    default void force(long offset, long length) throws IOException {}
}
