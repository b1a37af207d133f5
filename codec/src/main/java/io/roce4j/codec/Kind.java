package io.roce4j.codec;

/** What a packet is part of, whatever its position, transport and optional headers. */
public enum Kind {
    SEND,
    WRITE,
    READ,
    /** Compare-and-swap or fetch-and-add. */
    ATOMIC,
    FLUSH,
    ATOMIC_WRITE,
    RESYNC,
    READ_RESPONSE,
    /** An ACK or any NAK. */
    ACKNOWLEDGE,
    ATOMIC_ACKNOWLEDGE,
    CNP,
    UNDEFINED;

    // Sets of ordinals, since a branch on a packet's kind is seldom predicted.
    private static final int RESPONSES = setOf(READ_RESPONSE, ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE);
    private static final int NEED_OWN_RESPONSE = setOf(READ, ATOMIC, FLUSH, ATOMIC_WRITE);

    private static int setOf(Kind... kinds) {
        int set = 0;
        for (Kind kind : kinds) {
            set |= 1 << kind.ordinal();
        }
        return set;
    }

    /** True for what a requester sends. */
    public boolean isRequest() {
        return ordinal() <= RESYNC.ordinal();
    }

    /** True for what a responder sends. */
    public boolean isResponse() {
        return ((RESPONSES >> ordinal()) & 1) != 0;
    }

    /** True for the requests that a plain ACK cannot complete, and that count against the READ depth. */
    public boolean needsOwnResponse() {
        return ((NEED_OWN_RESPONSE >> ordinal()) & 1) != 0;
    }
}
