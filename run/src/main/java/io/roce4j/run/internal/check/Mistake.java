package io.roce4j.run.internal.check;

import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.stack.Stack;
import java.util.List;

/**
 * One breaking of a rule.
 *
 * @param calls the call that made it, which is its place, and then the others that matter
 */
public record Mistake(CheckRule rule, String message, List<Call> calls) {
    /** A call, with one word for its part in the mistake. */
    public record Call(String role, Stack stack) {}

    Mistake(CheckRule rule, String message, Call... calls) {
        this(rule, message, List.of(calls));
    }
}
