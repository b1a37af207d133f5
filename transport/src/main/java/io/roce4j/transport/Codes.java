package io.roce4j.transport;

import java.util.Arrays;
import java.util.function.ToIntFunction;

/** Finds enum constants by libibverbs' numbers. */
final class Codes {
    private Codes() {}

    static <T> T find(T[] values, ToIntFunction<T> codeOf, int code, String what) {
        return Arrays.stream(values)
                .filter(value -> codeOf.applyAsInt(value) == code)
                .findFirst()
                .orElseThrow(() -> new VerbsException(
                        VerbsException.Reason.INVALID_ARGUMENT, "no " + what + " has the number " + code));
    }
}
