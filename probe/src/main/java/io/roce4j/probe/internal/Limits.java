package io.roce4j.probe.internal;

/** Range checks whose message names the value and its bounds. */
public final class Limits {
    private Limits() {}

    public static void require(boolean condition, String mistake) {
        if (!condition) {
            throw new IllegalArgumentException(mistake);
        }
    }

    public static void check(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + " must be from " + least + " to " + most + ", not " + value);
        }
    }
}
