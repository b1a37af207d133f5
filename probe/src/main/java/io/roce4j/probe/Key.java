package io.roce4j.probe;

/** A key that a {@link Script} names before the target has chosen it. */
public enum Key {
    /** The region that requests go to. */
    REGION,
    /** The region behind the receives. It has no remote rights. */
    RECEIVE_REGION,
    /** The memory window, as it was bound last. */
    WINDOW,
    /** The memory window, as it was before its last bind. */
    PREVIOUS_WINDOW
}
