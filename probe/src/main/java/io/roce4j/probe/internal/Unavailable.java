package io.roce4j.probe.internal;

/** A step cannot be taken on this target, or was not allowed. It says nothing about the target's conformance. */
public final class Unavailable extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String reason;

    public Unavailable(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }

    public String reason() {
        return reason;
    }
}
