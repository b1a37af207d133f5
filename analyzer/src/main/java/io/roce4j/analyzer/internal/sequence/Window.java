package io.roce4j.analyzer.internal.sequence;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A flow's latest messages in PSN order: those still open, and a few before them that were answered. */
class Window {
    private static final int MOST = 16_384;
    private static final int MESSAGE_BYTES = 148;

    /** Any flow may have this many, whatever others have drawn. */
    private static final int FREE = 4;

    final Allowance allowance;
    /** A free place may have no instance. */
    private @Nullable Message[] ring = new Message[1];

    private int head;
    private int size;

    Window(Allowance allowance) {
        this.allowance = allowance;
    }

    public int size() {
        return size;
    }

    int room() {
        return ring.length - size;
    }

    boolean isFull() {
        return size == ring.length;
    }

    /** In PSN order. */
    public Message get(int index) {
        return Objects.requireNonNull(ring[(head + index) & (ring.length - 1)]);
    }

    public Message newest() {
        return get(size - 1);
    }

    /** The index of the last message that starts at or before a position, or -1. */
    public int indexAtOrBefore(long position) {
        if (size == 0 || newest().first() <= position) {
            return size - 1;
        }
        int low = 0;
        int high = size - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (get(middle).first() <= position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }

    /** Doubles the room, if the limits allow. It is {@code needed} where a message would otherwise lose its outcome. */
    boolean grow(boolean needed) {
        long bytes = (long) size * MESSAGE_BYTES;
        if (size >= FREE && (size == MOST || !(needed ? allowance.draw(bytes) : allowance.drawIfPlenty(bytes)))) {
            return false;
        }
        resize(2 * size);
        return true;
    }

    /** Gives back the room that it does not use. */
    void shrink() {
        int capacity = Math.max(FREE, Integer.highestOneBit(2 * size - 1));
        if (capacity < ring.length) {
            allowance.giveBack((long) (ring.length - capacity) * MESSAGE_BYTES);
            resize(capacity);
        }
    }

    private void resize(int capacity) {
        @Nullable Message[] resized = new Message[capacity];
        for (int i = 0; i < size; i++) {
            resized[i] = get(i);
        }
        ring = resized;
        head = 0;
    }

    /** Opens a place at an index of a window that is not full. */
    Message open(int index) {
        Message kept = ring[(head + size) & (ring.length - 1)];
        Message free = kept != null ? kept : allowance.spares().take();
        if (index < size || kept == null) {
            for (int i = size; i > index; i--) {
                set(i, get(i - 1));
            }
            set(index, free);
        }
        size++;
        return free;
    }

    void remove(int index) {
        Message free = get(index);
        for (int i = index + 1; i < size; i++) {
            set(i - 1, get(i));
        }
        set(--size, free);
    }

    void removeOldest() {
        head++;
        size--;
    }

    /** Hands the instance of the message that was just removed to whichever flow needs one next. */
    void releaseRemoved() {
        allowance.spares().give(get(-1));
        set(-1, null);
    }

    /** Brings the references to its messages into the cache. */
    long loadPlaces() {
        return ring[(head + size - 1) & (ring.length - 1)] == null ? 0 : 1;
    }

    /** Brings the messages from one index up to another into the cache. */
    long load(int from, int to) {
        long sum = 0;
        for (int index = from; index < Math.min(size, to); index++) {
            sum += get(index).load();
        }
        return sum;
    }

    private void set(int index, @Nullable Message message) {
        ring[(head + index) & (ring.length - 1)] = message;
    }
}
