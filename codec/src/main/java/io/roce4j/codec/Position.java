package io.roce4j.codec;

/** Where in its message a packet stands. */
public enum Position {
    FIRST(true, false),
    MIDDLE(false, false),
    LAST(false, true),
    ONLY(true, true);

    private final boolean starts;
    private final boolean ends;

    Position(boolean starts, boolean ends) {
        this.starts = starts;
        this.ends = ends;
    }

    /** The position of a packet that does or does not start its message, and does or does not end it. */
    public static Position of(boolean starts, boolean ends) {
        if (starts) {
            return ends ? ONLY : FIRST;
        }
        return ends ? LAST : MIDDLE;
    }

    /** True for First and Only. */
    public boolean starts() {
        return starts;
    }

    /** True for Last and Only. */
    public boolean ends() {
        return ends;
    }
}
