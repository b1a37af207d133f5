package io.roce4j.transport;

/** How a work request ended. */
public enum CompletionStatus {
    /** Done. */
    SUCCESS(0),
    /** The message does not fit the receive buffer. */
    LOCAL_LENGTH_ERROR(1),
    /** A receive buffer has a bad key or lacks a right, or a local invalidate was refused. */
    LOCAL_QP_OPERATION_ERROR(2),
    /** A local buffer of a send request has a bad key, range, domain or rights, or cannot be accessed. */
    LOCAL_PROTECTION_ERROR(4),
    /** The queue pair was in an error state. */
    FLUSHED(5),
    /** A memory window could not be bound. */
    WINDOW_BIND_ERROR(6),
    /** The peer's response does not fit the request. */
    BAD_RESPONSE(7),
    /** The responder found the request invalid. */
    REMOTE_INVALID_REQUEST(9),
    /** The responder refused the key, the range or the right. */
    REMOTE_ACCESS_ERROR(10),
    /** The responder could not carry out a valid request. */
    REMOTE_OPERATION_ERROR(11),
    /** The peer did not acknowledge within the retry count. */
    RETRY_EXCEEDED(12),
    /** The peer had no receive posted within the RNR retry count. */
    RNR_RETRY_EXCEEDED(13);

    private final int code;

    CompletionStatus(int code) {
        this.code = code;
    }

    /** Returns the number that libibverbs gives this status. */
    public int code() {
        return code;
    }

    /** Returns the status with libibverbs' number {@code code}. */
    public static CompletionStatus of(int code) {
        return Codes.find(values(), CompletionStatus::code, code, "completion status");
    }
}
