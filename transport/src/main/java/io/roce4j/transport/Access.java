package io.roce4j.transport;

import java.util.EnumSet;
import java.util.Set;

/** A right on a memory region, a memory window or a queue pair. Local reading is always allowed. */
public enum Access {
    /** The device may write here: receives, and the results of READs and atomics. */
    LOCAL_WRITE,
    /** A peer may WRITE and ATOMIC WRITE. A region needs {@link #LOCAL_WRITE} with it. */
    REMOTE_WRITE,
    /** A peer may READ. */
    REMOTE_READ,
    /** A peer may compare-and-swap and fetch-and-add. A region needs {@link #LOCAL_WRITE} with it. */
    REMOTE_ATOMIC,
    /** Memory windows may be bound to the region. */
    WINDOW_BIND,
    /** Address 0 is the first byte of the region or type 2 window. */
    ZERO_BASED,
    /** A peer may FLUSH to global visibility. */
    FLUSH_GLOBAL,
    /** A peer may FLUSH to storage. A region needs a mapped file for it. */
    FLUSH_PERSISTENT,
    /** Allowed on a region and without effect: this device always places data in order. */
    RELAXED_ORDERING;

    /** Returns the rights to write locally, and to write, read and run atomics remotely. */
    public static Set<Access> readWrite() {
        return EnumSet.of(LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC);
    }
}
