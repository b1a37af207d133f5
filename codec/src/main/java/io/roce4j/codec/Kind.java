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

    /** True for what a requester sends. */
    public boolean isRequest() {
        return ordinal() <= RESYNC.ordinal();
    }

    /** True for what a responder sends. */
    public boolean isResponse() {
        return this == READ_RESPONSE || this == ACKNOWLEDGE || this == ATOMIC_ACKNOWLEDGE;
    }

    /** True for the requests that a plain ACK cannot complete, and that count against the READ depth. */
    public boolean needsOwnResponse() {
        return this == READ || this == ATOMIC || this == FLUSH || this == ATOMIC_WRITE;
    }
}
