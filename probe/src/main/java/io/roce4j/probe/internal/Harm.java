package io.roce4j.probe.internal;

/** The kinds of violation. A shrunk sequence has to do the same kind of harm as the original. */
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

    public Violation of(String text) {
        return new Violation(this, text, text.replaceAll("0x\\p{XDigit}+|-?\\d+", ""));
    }

    public void raiseIf(boolean broken, String text) {
        if (broken) {
            throw of(text);
        }
    }

    public boolean isInMemory() {
        return this == MEMORY_CHANGED || this == MEMORY_DISCLOSED;
    }
}
