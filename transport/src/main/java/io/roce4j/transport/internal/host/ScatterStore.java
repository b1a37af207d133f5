package io.roce4j.transport.internal.host;

import io.roce4j.transport.MemoryStore;
import java.nio.ByteBuffer;

/** A store in which one call costs far more than its bytes, and that can take many small writes in one. */
public interface ScatterStore extends MemoryStore {
    /** The most pieces in one call. */
    int MOST_PIECES = 64;

    /**
     * Writes pieces in order, and returns how many of the first went whole. The rest are then tried one by one.
     * They lie back to back in a direct buffer.
     *
     * @param ends the index in {@code source} after each piece
     */
    int writeEach(long[] offsets, int[] ends, int pieces, ByteBuffer source);
}
