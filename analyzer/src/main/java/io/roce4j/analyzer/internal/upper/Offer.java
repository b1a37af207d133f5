package io.roce4j.analyzer.internal.upper;

import org.jspecify.annotations.Nullable;

/** Memory that a command lets the target READ or WRITE. */
final class Offer {
    final TrackedCommand command;
    final int key;
    final long address;

    /** How much the command offered before this. */
    final long offset;

    final boolean holdsMessage;
    long length;

    /** The next older open offer with this key. Some hosts use one key for everything. */
    @Nullable
    Offer older;

    Offer(TrackedCommand command, int key, long address, long length, long offset, boolean holdsMessage) {
        this.command = command;
        this.key = key;
        this.address = address;
        this.length = length;
        this.offset = offset;
        this.holdsMessage = holdsMessage;
    }

    boolean covers(Span transfer) {
        long start = transfer.address - address;
        return transfer.key == key && start >= 0 && start <= length - transfer.length;
    }
}
