package io.roce4j.probe;

import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.CompletionStatus;
import java.util.List;

/** How a {@link Script} expects the oldest receive to complete. It is immutable. */
public final class Completed {
    private final Step step;

    private Completed(Step step) {
        this.step = step;
    }

    /** Success, by a SEND of {@code length} bytes. On UD the length counts the 40 bytes of network header. */
    public static Completed received(int length) {
        return new Completed(new Step(Verb.COMPLETION).set(Field.RECEIVED, true).set(Field.BYTES, length));
    }

    /** Success, by a WRITE with immediate of {@code length} bytes. */
    public static Completed written(int length) {
        return new Completed(new Step(Verb.COMPLETION).set(Field.WRITTEN, true).set(Field.BYTES, length));
    }

    /** Failure with one of these statuses, or with any if none is given. */
    public static Completed failed(CompletionStatus... statuses) {
        return new Completed(new Step(Verb.COMPLETION).set(Field.FAILED, true).set(Field.STATUS, List.of(statuses)));
    }

    /** Also requires this immediate. */
    public Completed immediate(int value) {
        return new Completed(step().setInEach(Field.IMM, value, option -> true));
    }

    /** Also requires that this key is reported as invalidated. */
    public Completed invalidated(Key key) {
        return new Completed(step().setInEach(Field.INVALIDATED, key.ordinal(), option -> true));
    }

    /** Accepts {@code other} too. */
    public Completed or(Completed other) {
        return new Completed(step().or(other.step()));
    }

    Step step() {
        return step.copy();
    }
}
