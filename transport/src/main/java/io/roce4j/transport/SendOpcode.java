package io.roce4j.transport;

/** What a send request does. */
public enum SendOpcode {
    /** SEND. */
    SEND(CompletionOpcode.SEND, QpType.UD),
    /** SEND with immediate data. */
    SEND_WITH_IMMEDIATE(CompletionOpcode.SEND, QpType.UD),
    /** SEND that invalidates a type 2 window of the receiver. */
    SEND_WITH_INVALIDATE(CompletionOpcode.SEND, QpType.RC),
    /** WRITE. */
    WRITE(CompletionOpcode.WRITE, QpType.UC),
    /** WRITE with immediate data, which takes a receive. */
    WRITE_WITH_IMMEDIATE(CompletionOpcode.WRITE, QpType.UC),
    /** READ. */
    READ(CompletionOpcode.READ, QpType.RC),
    /** Compare-and-swap. */
    COMPARE_SWAP(CompletionOpcode.COMPARE_SWAP, QpType.RC),
    /** Fetch-and-add. */
    FETCH_ADD(CompletionOpcode.FETCH_ADD, QpType.RC),
    /** ATOMIC WRITE. */
    ATOMIC_WRITE(CompletionOpcode.ATOMIC_WRITE, QpType.RC),
    /** FLUSH. */
    FLUSH(CompletionOpcode.FLUSH, QpType.RC),
    /** Invalidates a local type 2 window. */
    LOCAL_INVALIDATE(CompletionOpcode.LOCAL_INVALIDATE, QpType.UC),
    /** Binds a memory window. */
    BIND_WINDOW(CompletionOpcode.BIND_WINDOW, QpType.UC);

    private final CompletionOpcode completion;
    private final QpType weakestService;

    SendOpcode(CompletionOpcode completion, QpType weakestService) {
        this.completion = completion;
        this.weakestService = weakestService;
    }

    /** Returns the opcode of this operation's completion. */
    public CompletionOpcode completion() {
        return completion;
    }

    /** Tells whether queue pairs of {@code type} have this operation. */
    public boolean worksOn(QpType type) {
        return type.compareTo(weakestService) <= 0;
    }
}
