package io.roce4j.transport;

/** The state of a queue pair. */
public enum QpState {
    /** New or reset: holds no requests and takes none. */
    RESET(0),
    /** Takes receives, but no packets yet. */
    INIT(1),
    /** Ready to receive. */
    RTR(2),
    /** Ready to send. */
    RTS(3),
    /** Send queue drained: finishes the requests it has started and starts no others. */
    SQD(4),
    /** Send queue error (UC and UD): sends are flushed, receives go on. */
    SQE(5),
    /** Error: every request is flushed and no packet is answered. */
    ERR(6);

    private final int code;

    QpState(int code) {
        this.code = code;
    }

    /** Returns the number that libibverbs gives this state. */
    public int code() {
        return code;
    }

    /** Returns the state with libibverbs' number {@code code}. */
    public static QpState of(int code) {
        return Codes.find(values(), QpState::code, code, "queue pair state");
    }
}
