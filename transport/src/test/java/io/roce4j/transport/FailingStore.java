package io.roce4j.transport;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Memory that throws from one offset on. */
record FailingStore(long length, long failsFrom, Throwable thrown) implements MemoryStore {
    static Memory from(long offset) {
        return Memory.of(new FailingStore(Side.SIZE, offset, new IOException("unmapped")));
    }

    @Override
    public void read(long offset, ByteBuffer target, int index, int count) throws IOException {
        check(offset + count);
        target.put(index, new byte[count]);
    }

    @Override
    public void write(long offset, ByteBuffer source, int index, int count) throws IOException {
        check(offset + count);
    }

    private void check(long end) throws IOException {
        if (end <= failsFrom) {
            return;
        }
        if (thrown instanceof IOException e) {
            throw e;
        }
        if (thrown instanceof Error e) {
            throw e;
        }
        throw (RuntimeException) thrown;
    }
}
