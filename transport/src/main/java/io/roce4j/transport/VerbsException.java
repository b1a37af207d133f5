package io.roce4j.transport;

/** A verb was misused. The call changed nothing. */
public final class VerbsException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The kind of misuse. */
    public enum Reason {
        /** An argument is out of range or does not fit the others. */
        INVALID_ARGUMENT,
        /** The queue pair's state does not allow the call. */
        INVALID_STATE,
        /** The queue pair does not have the operation, or was created without it. */
        UNSUPPORTED,
        /** Other objects depend on this one. */
        BUSY,
        /** A queue or one of the device's tables is full. */
        FULL,
        /** The object or its device is closed. */
        CLOSED
    }

    private final Reason reason;

    /** Creates an exception whose message names the cause. */
    public VerbsException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    /** Returns the kind of misuse. */
    public Reason reason() {
        return reason;
    }
}
