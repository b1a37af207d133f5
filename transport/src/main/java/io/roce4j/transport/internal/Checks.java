package io.roce4j.transport.internal;

import io.roce4j.transport.VerbsException;
import io.roce4j.transport.VerbsException.Reason;

/** Throws the exception for each kind of misuse. */
public final class Checks {
    private Checks() {}

    /** Returns the exception for a bad argument. */
    public static VerbsException invalid(String message) {
        return new VerbsException(Reason.INVALID_ARGUMENT, message);
    }

    /** Requires that an argument be {@code valid}. */
    public static void argument(boolean valid, String message) {
        if (!valid) {
            throw invalid(message);
        }
    }

    /** Requires that a state be {@code valid}. */
    public static void state(boolean valid, String message) {
        if (!valid) {
            throw new VerbsException(Reason.INVALID_STATE, message);
        }
    }

    /** Returns {@code value} if it lies from {@code min} to {@code max}. */
    public static long inRange(String what, long value, long min, long max) {
        if (value < min || value > max) {
            throw invalid(what + " must be from " + min + " to " + max + ", not " + value);
        }
        return value;
    }

    /** Returns {@code value} if it lies from {@code min} to {@code max}. */
    public static int inRange(String what, int value, int min, int max) {
        return (int) inRange(what, (long) value, min, max);
    }

    /** Returns {@code value} if it lies from 0 to 1. */
    public static double probability(String what, double value) {
        if (!(value >= 0 && value <= 1)) {
            throw invalid(what + " must be a probability from 0 to 1, not " + value);
        }
        return value;
    }
}
