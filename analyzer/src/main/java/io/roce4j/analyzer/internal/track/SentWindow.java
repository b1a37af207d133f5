package io.roce4j.analyzer.internal.track;

import org.jspecify.annotations.Nullable;

/** The latest request packets of a flow, in PSN order: those still open, and a few before them that were answered. */
final class SentWindow {
    static final int MOST = 16_384;

    /** While no reply has been seen, there may never be one. */
    private static final int MOST_WITHOUT_REPLIES = 2048;

    /** Answered packets matter only if they are resent, and many connections with long memories outgrow the cache. */
    private static final int ANSWERED_KEPT = 2;

    private static final int ANSWERED_KEPT_IF_CHEAP = 64;
    private static final SentPacket[] EMPTY = {};

    private final Shared shared;
    SentPacket[] ring = EMPTY;
    int head;
    private int size;

    /** Packets before this index have been passed by a reply. */
    int firstOpen;

    SentWindow(Shared shared) {
        this.shared = shared;
    }

    int size() {
        return size;
    }

    SentPacket get(int index) {
        return ring[(head + index) & (ring.length - 1)];
    }

    SentPacket newest() {
        return get(size - 1);
    }

    /** The index of the last packet at or before a position, or -1. */
    int indexAtOrBefore(long position) {
        if (size > 0 && newest().position <= position) {
            return size - 1;
        }
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (get(middle).position <= position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }

    @Nullable
    SentPacket atOrBefore(long position) {
        int index = indexAtOrBefore(position);
        return index < 0 ? null : get(index);
    }

    /** Makes room for one more packet, and returns the oldest if that had to go. It is valid until the next insert. */
    @Nullable
    SentPacket makeRoom(boolean repliesSeen, boolean hasResent) {
        if (size < ring.length) {
            return null;
        }
        int most = repliesSeen ? MOST : MOST_WITHOUT_REPLIES;
        if (size < 2 || (firstOpen < answeredKept(hasResent) && size < most && shared.spareWindowSlots >= size)) {
            grow();
            return null;
        }
        SentPacket oldest = get(0);
        head = (head + 1) & (ring.length - 1);
        size--;
        firstOpen = Math.max(0, firstOpen - 1);
        return oldest;
    }

    int answeredKept(boolean hasResent) {
        return hasResent || !shared.manyConnections ? ANSWERED_KEPT_IF_CHEAP : ANSWERED_KEPT;
    }

    /** Catches up with a {@link Lane} that wrote into the ring. */
    void moveTo(int oldest, int firstOpen, int size) {
        head = oldest & (ring.length - 1);
        this.firstOpen = firstOpen;
        this.size = size;
    }

    /** Opens a place at an index, after {@link #makeRoom}. */
    SentPacket insert(int index) {
        int mask = ring.length - 1;
        SentPacket free = get(size);
        if (index < size) {
            for (int i = size; i > index; i--) {
                ring[(head + i) & mask] = get(i - 1);
            }
            ring[(head + index) & mask] = free;
            firstOpen += index < firstOpen ? 1 : 0;
        }
        size++;
        return free;
    }

    /** Forgets the packets from an index on. */
    void truncate(int index) {
        size = index;
        firstOpen = Math.min(firstOpen, index);
    }

    void release() {
        shared.spareWindowSlots += ring.length;
    }

    private void grow() {
        SentPacket[] larger = new SentPacket[Math.max(1, 2 * size)];
        for (int i = 0; i < larger.length; i++) {
            larger[i] = i < size ? get(i) : new SentPacket();
        }
        shared.spareWindowSlots -= larger.length - ring.length;
        ring = larger;
        head = 0;
    }
}
