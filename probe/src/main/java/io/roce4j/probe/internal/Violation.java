package io.roce4j.probe.internal;

/** The target broke a rule. It ends the case or the fuzzer's episode. */
public final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kinds of harm. A shrunk sequence has to do the same kind as the original. */
    public enum Harm {
        EXCEPTION,
        HANG,
        MEMORY_CHANGED,
        MEMORY_DISCLOSED,
        ILLEGAL_REPLY,
        MISSING_REPLY,
        WRONG_COMPLETION,
        MISSING_COMPLETION,
        EXTRA_COMPLETION,
        WRONG_STATE,
        LEAK,
        UNBOUNDED_MEMORY,
        BYSTANDER_HARMED
    }

    private final Harm harm;
    private final String text;

    private final String cause;

    public Violation(Harm harm, String text) {
        this(harm, text, text.replaceAll("0x\\p{XDigit}+|-?\\d+", ""));
    }

    /** The cause is what stays the same when one fault is met with other numbers. */
    public Violation(Harm harm, String text, String cause) {
        super(text, null, false, false);
        this.harm = harm;
        this.text = text;
        this.cause = cause;
    }

    public String cause() {
        return cause;
    }

    public Harm harm() {
        return harm;
    }

    public String text() {
        return text;
    }
}
