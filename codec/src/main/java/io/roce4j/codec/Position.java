package io.roce4j.codec;

/** Where in its message a packet stands. */
public enum Position {
    FIRST,
    MIDDLE,
    LAST,
    ONLY;

    /** The position of a packet that does or does not start its message, and does or does not end it. */
    public static Position of(boolean starts, boolean ends) {
        if (starts) {
            return ends ? ONLY : FIRST;
        }
        return ends ? LAST : MIDDLE;
    }

    /** True for First and Only. */
    public boolean starts() {
        return this == FIRST || this == ONLY;
    }

    /** True for Last and Only. */
    public boolean ends() {
        return this == LAST || this == ONLY;
    }
}
