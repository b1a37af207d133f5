package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.SharedFile;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A queue in memory shared with a program: {@code struct rxe_queue_buf}. The program may write anything there, so the
 * size is kept here, and so is whichever index is ours.
 */
final class Ring {
    private static final int INDEX_MASK = 4;
    private static final int PRODUCER = 128;
    private static final int CONSUMER = 256;
    private static final int DATA = 384;
    private static final VarHandle INDEX = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final SharedFile.Part memory;
    private final Rings rings;

    private final int slotShift;
    private final int mask;
    private int own;

    /** Creates a ring for at least {@code entries}. */
    Ring(Rings rings, int entries, int entrySize) {
        this.rings = rings;
        slotShift = Integer.SIZE - Integer.numberOfLeadingZeros(entrySize - 1);
        mask = -1 >>> Integer.numberOfLeadingZeros(Math.max(entries, 1));
        memory = rings.allocate(size());
        // The program may have written here since the place was last freed.
        bytes().putInt(PRODUCER, 0).putInt(CONSUMER, 0);
        bytes().putInt(0, slotShift).putInt(INDEX_MASK, mask);
    }

    ByteBuffer bytes() {
        return memory.bytes();
    }

    /** One slot stays empty, to tell full from empty. */
    int capacity() {
        return mask;
    }

    /** Returns where the entry with this index starts in {@link #bytes}. */
    int slot(int index) {
        return DATA + (index << slotShift);
    }

    int next(int index) {
        return (index + 1) & mask;
    }

    /** Returns the index that the device moves: the producer's of a completion queue, else the consumer's. */
    int own() {
        return own;
    }

    /** Of a queue that the program fills: the index after its newest entry. */
    int posted() {
        return (int) INDEX.getAcquire(bytes(), PRODUCER) & mask;
    }

    /** Of a queue that the program fills: the entries that are not consumed. */
    int waiting() {
        return (posted() - own) & mask;
    }

    void consumeUpTo(int index) {
        own = index;
        INDEX.setRelease(bytes(), CONSUMER, index);
    }

    /** Of a queue that the device fills: the entries that the program has not taken. */
    int unpolled() {
        return (own - (int) INDEX.getAcquire(bytes(), CONSUMER)) & mask;
    }

    void produce() {
        own = next(own);
        INDEX.setRelease(bytes(), PRODUCER, own);
    }

    /** Returns a ring for {@code entries} that holds what this one did, and closes this one. */
    Ring resized(int entries, boolean deviceFills) {
        int count = deviceFills ? unpolled() : waiting();
        Errno.require(count <= entries, "the queue holds more than its new size");
        Ring other = rings.create(entries, 1 << slotShift);
        int first = deviceFills ? own - count : own;
        for (int i = 0; i < count; i++) {
            other.bytes().put(other.slot(i), bytes(), slot((first + i) & mask), 1 << slotShift);
        }
        other.bytes().putInt(PRODUCER, count);
        other.own = deviceFills ? count : 0;
        close();
        return other;
    }

    /** Writes {@code struct mminfo}. */
    void describe(Response response) {
        response.u64(memory.offset()).u32(size()).skip(Integer.BYTES);
    }

    void close() {
        rings.free(memory);
    }

    private int size() {
        return slot(mask + 1);
    }
}
