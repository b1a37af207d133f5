package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Memory;
import io.roce4j.transport.internal.host.ScatterStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Gathers one queue pair's WRITEs of one packet each, while they arrive back to back, for a {@link ScatterStore}. */
public final class SmallWrites {
    private static final int LONGEST = 1024;

    private final long[] offsets = new long[ScatterStore.MOST_PIECES];
    private final int[] ends = new int[ScatterStore.MOST_PIECES];
    private @Nullable ByteBuffer stage;
    private @Nullable Memory memory;
    private ObjIntConsumer<RuntimeException> onLost = (cause, lost) -> {};
    private int pieces;

    /**
     * Places a WRITE now or at the next {@link #flush}, and tells whether it did. If not, the earlier ones have been placed.
     *
     * @param onLost hears why, and how many of the newest WRITEs could not be placed
     * @throws UncheckedIOException if an earlier one could not
     */
    public boolean add(
            Memory target,
            long offset,
            ByteBuffer source,
            int index,
            int count,
            ObjIntConsumer<RuntimeException> onLost) {
        boolean takes = count <= LONGEST && MemoryInsides.get().scatters(target);
        if (pieces > 0 && (!takes || !target.equals(memory) || pieces == offsets.length) && !flush()) {
            throw new UncheckedIOException(new IOException("an earlier WRITE could not be placed"));
        }
        if (takes) {
            stage = stage == null ? ByteBuffer.allocateDirect(offsets.length * LONGEST) : stage;
            int start = pieces == 0 ? 0 : ends[pieces - 1];
            stage.put(start, source, index, count);
            offsets[pieces] = offset;
            ends[pieces++] = start + count;
            memory = target;
            this.onLost = onLost;
        }
        return takes;
    }

    /** Places what was gathered, and tells whether all went. It must come before anything that tells of those WRITEs. */
    public boolean flush() {
        int gathered = pieces;
        if (gathered == 0) {
            return true;
        }
        pieces = 0;
        Memory target = Objects.requireNonNull(memory);
        ByteBuffer bytes = Objects.requireNonNull(stage);
        for (int piece = MemoryInsides.get().writeEach(target, offsets, ends, gathered, bytes);
                piece < gathered;
                piece++) {
            int start = piece == 0 ? 0 : ends[piece - 1];
            try {
                target.write(offsets[piece], bytes, start, ends[piece] - start);
            } catch (RuntimeException e) {
                onLost.accept(e, gathered - piece);
                return false;
            }
        }
        return true;
    }
}
