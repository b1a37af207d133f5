package io.roce4j.analyzer.internal.sequence;

/** How much a flow remembers of what was answered. The first connections get more, since most captures have no others. */
enum Retention {
    LONG,
    SHORT,
    /** Short, and of a burst of messages only until the next begins after a pause. */
    SHORTEST;

    static Retention of(int connection) {
        return connection <= 32 ? LONG : connection <= 1024 ? SHORT : SHORTEST;
    }
}
