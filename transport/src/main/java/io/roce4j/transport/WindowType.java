package io.roce4j.transport;

/** The kinds of memory window. */
public enum WindowType {
    /** Bound by {@link QueuePair#bind}, at any time, and usable through every queue pair of its domain. */
    TYPE_1,
    /** Like {@link #TYPE_2B}, but the queue pair that bound it cannot be closed while it is bound. */
    TYPE_2A,
    /** Bound by {@link SendRequest#bind} while free, and usable only through the queue pair that bound it. */
    TYPE_2B
}
