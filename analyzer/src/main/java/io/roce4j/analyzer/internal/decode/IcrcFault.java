package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a wrong ICRC. The right value and the words are worked out only for a packet that is reported.
 *
 * @param cause the mistake that reproduces the value found, if any does
 * @param brokenIfAsSent where none does, the rule that the packet breaks unless it was damaged on the way
 */
public record IcrcFault(
        int expected,
        @Nullable Cause cause,
        Supplier<String> evidence,
        @Nullable Rule brokenIfAsSent) {
    IcrcFault(int expected, Cause cause, Supplier<String> evidence) {
        this(expected, cause, evidence, null);
    }
}
