package io.roce4j.transport;

/** A revocable grant of part of a region, under a key and rights of its own. Closing it unbinds it. */
public interface MemoryWindow extends RemoteMemory {
    /** Returns the kind of window. */
    WindowType type();

    /** Tells whether the window grants anything now. */
    boolean isBound();

    /** Returns the present key with its tag raised by one, which is the usual key for the next bind. */
    int nextKey();
}
