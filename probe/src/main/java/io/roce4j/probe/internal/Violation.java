package io.roce4j.probe.internal;

import java.util.Locale;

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
        BYSTANDER_HARMED;

        public String id() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    private final Harm harm;
    private final String text;

    public Violation(Harm harm, String text) {
        super(text, null, false, false);
        this.harm = harm;
        this.text = text;
    }

    public Harm harm() {
        return harm;
    }

    public String text() {
        return text;
    }
}
