package io.roce4j.transport;

/** The kind of work that a completion reports. */
public enum CompletionOpcode {
    /** Any kind of SEND. */
    SEND(0),
    /** A WRITE, with or without immediate data. */
    WRITE(1),
    /** A READ. */
    READ(2),
    /** A compare-and-swap. */
    COMPARE_SWAP(3),
    /** A fetch-and-add. */
    FETCH_ADD(4),
    /** A bind of a memory window. */
    BIND_WINDOW(5),
    /** A local invalidate. */
    LOCAL_INVALIDATE(6),
    /** A FLUSH. */
    FLUSH(8),
    /** An ATOMIC WRITE. */
    ATOMIC_WRITE(9),
    /** A receive taken by a SEND. */
    RECEIVE(128),
    /** A receive taken by a WRITE with immediate data. */
    RECEIVE_WRITE_IMMEDIATE(129);

    private final int code;

    CompletionOpcode(int code) {
        this.code = code;
    }

    /** Returns the number that libibverbs gives this opcode. */
    public int code() {
        return code;
    }

    /** Returns the opcode with libibverbs' number {@code code}. */
    public static CompletionOpcode of(int code) {
        return Codes.find(values(), CompletionOpcode::code, code, "completion opcode");
    }
}
