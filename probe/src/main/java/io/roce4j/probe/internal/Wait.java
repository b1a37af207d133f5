package io.roce4j.probe.internal;

/** How long to wait for a packet or a completion. */
public enum Wait {
    /** Nothing is due. What comes late shows up at the next look. */
    NONE,
    /** Silence is a legal answer: wait until the target has had its chance. */
    QUIET,
    /** An answer is owed: wait until the timeout. */
    PATIENT
}
