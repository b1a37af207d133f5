package io.roce4j.transport.internal.memory;

import java.nio.ByteBuffer;

/** Bytes of a direct buffer that a link may send from where they lie. */
public record Loan(BufferStore store, int index, int length) {
    /** Less is cheaper to copy. */
    public static final int SHORTEST = 2048;

    /** Returns a view of the bytes. */
    public ByteBuffer bytes() {
        return store.bytes().slice(index, length);
    }
}
