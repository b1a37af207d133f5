package io.roce4j.probe.internal;

/** The target broke a rule. It ends the case or the fuzzer's episode. */
public final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final Harm harm;
    public final String text;

    /** What stays the same when one fault is met with other numbers. */
    public final String signature;

    Violation(Harm harm, String text, String signature) {
        super(text, null, false, false);
        this.harm = harm;
        this.text = text;
        this.signature = harm + signature;
    }

    /** Throws unless the QP is up or in ERR as it should be. */
    public static void checkState(boolean up, boolean shouldBeUp) {
        Harm.WRONG_STATE.raiseIf(up && !shouldBeUp, "the QP stayed up, and should be in ERR");
        Harm.WRONG_STATE.raiseIf(!up && shouldBeUp, "the QP has ended, and should have stayed up");
    }
}
