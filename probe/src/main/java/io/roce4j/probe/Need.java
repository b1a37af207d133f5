package io.roce4j.probe;

import io.roce4j.probe.internal.script.Value;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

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
    /** Messages of no bytes. */
    EMPTY("needs empty messages"),
    /** Messages whose length is no multiple of 4. */
    PADDING("needs padding"),
    /** The requester sends again, and the responder answers duplicates. */
    RETRANSMISSION("needs retransmission"),
    /** The responder sends NAKs, and the requester acts on them. */
    NAKS("needs NAKs"),
    /** The responder counts messages. Without this, no MSN is compared. */
    MSN("needs the MSN"),
    /** The device writes and checks the ICRC. Without this, its ICRCs are not checked. */
    ICRC("needs the ICRC"),
    /** The target's memory can be seen. */
    MEMORY("cannot tell what was stored: needs READ, or a bench with 'memory'", READ),
    /** Receives can be posted. */
    RECEIVES("needs an agent, or a bench with 'recv'", AGENT),
    /** Completions can be seen. */
    COMPLETIONS("needs an agent, or a bench with 'poll'", AGENT),
    /** The first PSN can be chosen. */
    START_PSN("needs an agent, or a bench with 'psn'", AGENT),
    /** The QP can be made a UC QP. */
    UC("needs an agent, or a bench with 'uc'", AGENT),
    /** The case's region starts where the key's range does. */
    REGION_START("needs the key's range: --length"),
    /** The case's region ends where the key's range does. */
    REGION_END("needs the key's range: --length"),
    /** The requester's timer runs, and its time is known. */
    ACK_TIMEOUT("needs a requester's timer that runs: --ack-timeout", RETRANSMISSION),
    /** The requester's retry count is known. */
    RETRY_COUNT("needs the requester's --retry-count", RETRANSMISSION),
    /** The requester's RNR retry count is known, and has a limit. */
    RNR_RETRY("needs the requester's --rnr-retry, below 7", RETRANSMISSION),
    /** A completion or a resend shows whether the requester has taken an ACK. */
    TIMER_OR_COMPLETIONS(
            "cannot tell whether an ACK was taken: needs --ack-timeout, or a bench with 'poll'", ACK_TIMEOUT),
    /** FLUSH or ATOMIC WRITE. */
    EXTENDED("FLUSH and ATOMIC WRITE may crash a kernel that lacks them; allow them with --extended"),
    /** Packets that may crash a kernel. */
    DANGEROUS("may crash a kernel peer; allow it with --dangerous");

    private final String reason;
    private final @Nullable Need whole;

    Need(String reason) {
        this(reason, null);
    }

    Need(String reason, @Nullable Need whole) {
        this.reason = reason;
        this.whole = whole;
    }

    /** The name in scripts, reports and options, such as {@code region-end}. */
    public String id() {
        return Value.nameOf(this);
    }

    /** Why a case is skipped if the need is not met. */
    public String reason() {
        return reason;
    }

    /** Whether these declared lacks name this need, or one that would have met it. */
    public boolean isWaivedBy(Collection<Need> lacks) {
        return lacks.contains(this) || (whole != null && whole.isWaivedBy(lacks));
    }
}
