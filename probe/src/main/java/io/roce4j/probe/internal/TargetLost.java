package io.roce4j.probe.internal;

/** The target or its agent cannot be reached, so the run cannot go on. */
public final class TargetLost extends IllegalStateException {
    private static final long serialVersionUID = 1;

    public TargetLost(String message) {
        super(message);
    }

    public static TargetLost interrupted() {
        Thread.currentThread().interrupt();
        return new TargetLost("interrupted");
    }
}
