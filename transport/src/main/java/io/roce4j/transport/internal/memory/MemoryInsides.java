package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Memory;
import io.roce4j.transport.internal.host.ScatterStore;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the device needs to know of a {@link Memory}, and applications do not. */
public abstract class MemoryInsides {
    /** Set as the class {@link Memory} is initialized, and so before there is any memory to ask about. */
    private static @Nullable MemoryInsides instance;

    /** Called once, by {@link Memory}. */
    public static void provide(MemoryInsides insides) {
        instance = insides;
    }

    static MemoryInsides get() {
        return Objects.requireNonNull(instance);
    }

    /** Tells whether {@code memory} is all buffers, whose accesses are cheap and cannot fail. */
    protected abstract boolean isBuffers(Memory memory);

    /** Returns a range as a loan, if it lies in one direct buffer. */
    protected abstract @Nullable Loan lend(Memory memory, long offset, int length);

    /** Tells whether {@code memory} lies in one {@link ScatterStore}. */
    protected abstract boolean scatters(Memory memory);

    /** See {@link ScatterStore#writeEach}. */
    protected abstract int writeEach(Memory memory, long[] offsets, int[] ends, int pieces, ByteBuffer source);
}
