package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Memory;
import java.io.UncheckedIOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns the accesses of a run of packets into one, for memory where each access is a system call. It reads ahead within
 * one sender's turn, and writes behind within one datagram and one unfinished message.
 */
public final class Staging {
    private static final int CAPACITY = 64 << 10;
    private static final int NEIGHBOURHOOD = 4096;

    private @Nullable ByteBuffer stage;
    private @Nullable Memory memory;
    private long start;
    private int length;

    /** Whose bytes wait to be written; null if the stage holds what was read. */
    private @Nullable Writer holder;

    private long turnBytes;
    private boolean gathered;

    /** Places one queue pair's messages. A write that fails late fails the next packet of its message. */
    public final class Writer {
        private @Nullable RuntimeException late;

        /** Forgets the failure of a message that was given up. */
        public void startMessage() {
            late = null;
        }

        /** Copies to {@code target}, at once unless {@code more} of the message follows. */
        public void write(Memory target, long offset, ByteBuffer source, int index, int count, boolean more) {
            boolean buffers = MemoryInsides.get().isBuffers(target);
            if (holder == null && late == null && (!more || buffers)) {
                // Programs poll on a message's last byte. A store orders its own accesses.
                int head = buffers && !more && count > Long.BYTES ? count - Long.BYTES : 0;
                if (head > 0) {
                    target.write(offset, source, index, head);
                }
                VarHandle.storeStoreFence();
                target.write(offset + head, source, index + head, count - head);
                return;
            }
            if (!equals(holder) || !target.equals(memory) || offset != start + length || length + count > CAPACITY) {
                finish();
                throwIfLate();
                holder = this;
                memory = target;
                start = offset;
            }
            stage().put(length, source, index, count);
            length += count;
            if (!more) {
                finish();
                throwIfLate();
            }
        }

        private void throwIfLate() {
            if (late != null) {
                throw late;
            }
        }
    }

    /** Starts a turn that will send at most {@code bytes}. */
    public void beginTurn(long bytes) {
        finish();
        turnBytes = bytes;
        gathered = false;
    }

    /** Copies from {@code source}, of which {@code following} more bytes belong to the same message. */
    public void read(Memory source, long offset, ByteBuffer target, int index, int count, long following) {
        if (!holds(source, offset, count)
                && following > 0
                && !MemoryInsides.get().isBuffers(source)) {
            readAhead(source, offset, (int) Math.min(count + following, Math.min(turnBytes, CAPACITY)));
        }
        turnBytes -= count;
        if (holds(source, offset, count)) {
            target.put(index, stage(), (int) (offset - start), count);
        } else {
            source.read(offset, target, index, count);
        }
    }

    /** Like {@link #read}, for a request. Those of one turn were all posted before it, and small ones often lie side by side. */
    public void gather(Memory source, long offset, ByteBuffer target, int index, int count, long following) {
        long near = gathered ? Math.min(NEIGHBOURHOOD, source.length() - offset) - count : 0;
        gathered = true;
        read(source, offset, target, index, count, Math.max(following, near));
    }

    /** Writes what was held back, and forgets what was read ahead. */
    public void finish() {
        if (memory == null) {
            return;
        }
        try {
            if (holder != null) {
                memory.write(start, stage(), 0, length);
            }
        } catch (RuntimeException e) {
            Objects.requireNonNull(holder).late = e;
        } catch (Error e) {
            Objects.requireNonNull(holder).late = new IllegalStateException(e);
        }
        holder = null;
        memory = null;
        length = 0;
    }

    private boolean holds(Memory source, long offset, int count) {
        return source.equals(memory) && offset >= start && offset + count <= start + length;
    }

    private void readAhead(Memory source, long offset, int count) {
        finish();
        try {
            source.read(offset, stage(), 0, Math.max(0, count));
            memory = source;
            start = offset;
            length = count;
        } catch (UncheckedIOException somewhere) {
            // Reading packet by packet finds the one that fails.
            turnBytes = 0;
        }
    }

    private ByteBuffer stage() {
        if (stage == null) {
            stage = ByteBuffer.allocateDirect(CAPACITY);
        }
        return stage;
    }
}
