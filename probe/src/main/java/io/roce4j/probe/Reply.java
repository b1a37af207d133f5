package io.roce4j.probe;

import io.roce4j.codec.Operation;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;

/**
 * What a {@link Script} expects next: one packet, silence, or any of several. PSNs and MSNs count from the start of the
 * case. It is immutable.
 */
public final class Reply {
    private final Step step;

    private Reply(Step step) {
        this.step = step;
    }

    private static Reply nak(int psn, int syndrome) {
        return new Reply(Step.expect(Operation.ACKNOWLEDGE, psn).set(Field.SYNDROME, syndrome));
    }

    /** No packet, though the target has had the time to send one. */
    public static Reply silence() {
        return new Reply(new Step(Verb.EXPECT));
    }

    /** An ACK with any credit code. */
    public static Reply ack(int psn) {
        return new Reply(Step.expect(Operation.ACKNOWLEDGE, psn));
    }

    /** An Atomic Acknowledge that carries {@code original}. */
    public static Reply atomicAck(int psn, long original) {
        return new Reply(Step.expect(Operation.ATOMIC_ACKNOWLEDGE, psn).set(Field.VALUE, original));
    }

    /** An RNR NAK with any timer. */
    public static Reply rnrNak(int psn) {
        return new Reply(Step.expect(Operation.ACKNOWLEDGE, psn).set(Field.RNR, true));
    }

    /** NAK 0x60. */
    public static Reply sequenceNak(int psn) {
        return nak(psn, Syndrome.NAK_SEQUENCE);
    }

    /** NAK 0x61. */
    public static Reply invalidRequest(int psn) {
        return nak(psn, Syndrome.NAK_INVALID_REQUEST);
    }

    /** NAK 0x62. */
    public static Reply accessError(int psn) {
        return nak(psn, Syndrome.NAK_REMOTE_ACCESS);
    }

    /** NAK 0x63. */
    public static Reply operationalError(int psn) {
        return nak(psn, Syndrome.NAK_REMOTE_OPERATION);
    }

    /** Also requires that {@code messages} have been executed since the case began. */
    public Reply msn(int messages) {
        return new Reply(step().setInEach(Field.MSN, messages, option -> option.has(Field.OPERATION)));
    }

    /** Also requires this timer code of an RNR NAK. */
    public Reply timer(int code) {
        return new Reply(step().setInEach(Field.TIMER, code, option -> option.is(Field.RNR)));
    }

    /** Accepts {@code other} too. */
    public Reply or(Reply other) {
        return new Reply(step().or(other.step()));
    }

    Step step() {
        return step.copy();
    }
}
