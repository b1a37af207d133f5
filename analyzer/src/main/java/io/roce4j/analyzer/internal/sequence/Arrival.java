package io.roce4j.analyzer.internal.sequence;

/** What a packet turned out to be. */
public enum Arrival {
    NEW,
    RESENT,
    /** The capture had shown this very packet already. */
    COPY
}
