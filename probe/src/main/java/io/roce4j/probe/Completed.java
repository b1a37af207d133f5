package io.roce4j.probe;

import io.roce4j.probe.internal.WorkDone;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/** How a {@link Script} expects the oldest receive to complete. It is immutable. */
public final class Completed {
    private final String text;
    private final BiPredicate<WorkDone, Connection> test;

    private Completed(String text, BiPredicate<WorkDone, Connection> test) {
        this.text = text;
        this.test = test;
    }

    /** Success, by a SEND of {@code length} bytes. On UD the length counts the 40 bytes of network header. */
    public static Completed received(int length) {
        return success(CompletionOpcode.RECEIVE, length, length + " bytes received");
    }

    /** Success, by a WRITE with immediate of {@code length} bytes. */
    public static Completed written(int length) {
        return success(CompletionOpcode.RECEIVE_WRITE_IMMEDIATE, length, length + " bytes written");
    }

    private static Completed success(CompletionOpcode opcode, int length, String text) {
        return new Completed(
                text,
                (done, connection) -> done.succeeded() && done.opcode() == opcode.code() && done.length() == length);
    }

    /** Failure with one of these statuses, or with any if none is given. */
    public static Completed failed(CompletionStatus... statuses) {
        List<Integer> codes =
                Arrays.stream(statuses).map(CompletionStatus::code).toList();
        String names = Arrays.stream(statuses).map(CompletionStatus::name).collect(Collectors.joining(" or "));
        return new Completed(
                codes.isEmpty() ? "a failure" : names,
                (done, connection) -> !done.succeeded() && (codes.isEmpty() || codes.contains(done.status())));
    }

    /** Also requires this immediate. */
    public Completed immediate(int value) {
        return new Completed(
                text + " with immediate 0x" + Integer.toHexString(value),
                test.and((done, connection) -> done.extra() == value));
    }

    /** Also requires that this key is reported as invalidated. */
    public Completed invalidated(Key key) {
        return new Completed(
                text + " with " + key + " invalidated",
                test.and((done, connection) -> done.extra() == connection.key(key)));
    }

    /** Accepts {@code other} too. */
    public Completed or(Completed other) {
        return new Completed(text + " or " + other.text, test.or(other.test));
    }

    boolean matches(WorkDone done, Connection connection) {
        return test.test(done, connection);
    }

    @Override
    public String toString() {
        return text;
    }
}
