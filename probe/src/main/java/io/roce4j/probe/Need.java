package io.roce4j.probe;

import io.roce4j.probe.internal.script.Value;

/** What a case asks of its target. */
public enum Need {
    /** Verbs on the target. */
    AGENT("needs an agent"),
    /** The case may end the QP, which only an agent or a reset brings back. */
    RESET("an earlier case ended the QP: give --reset, or set it up again and select this case"),
    /** The target answers requests. */
    RESPONDER("needs a responder"),
    /** The target can be made to send requests. */
    REQUESTER("needs a way to make the device send: --send"),
    /** The SEND operation. */
    SEND("needs SEND"),
    /** The READ operation. */
    READ("needs READ"),
    /** Compare-and-swap and fetch-and-add. */
    ATOMIC("needs atomics"),
    /** Immediate data, or a key to invalidate. */
    IMMEDIATE("needs immediate data"),
    /** The case's region starts where the key's range does. */
    REGION_START("needs the key's range: --length"),
    /** The case's region ends where the key's range does. */
    REGION_END("needs the key's range: --length"),
    /** The requester's timer runs, and its time is known. */
    ACK_TIMEOUT("needs a requester's timer that runs: --ack-timeout"),
    /** The requester's retry count is known. */
    RETRY_COUNT("needs the requester's --retry-count"),
    /** The requester's RNR retry count is known, and has a limit. */
    RNR_RETRY("needs the requester's --rnr-retry, below 7"),
    /** FLUSH or ATOMIC WRITE. */
    EXTENDED("FLUSH and ATOMIC WRITE may crash a kernel that lacks them; allow them with --extended"),
    /** Packets that may crash a kernel. */
    DANGEROUS("may crash a kernel peer; allow it with --dangerous");

    private final String reason;

    Need(String reason) {
        this.reason = reason;
    }

    /** The name in scripts, reports and options, such as {@code region-end}. */
    public String id() {
        return Value.nameOf(this);
    }

    /** Why a case is skipped if the need is not met. */
    public String reason() {
        return reason;
    }
}
