package io.roce4j.probe.model;

/** A small mistake that can be planted in the model device, and a case that must catch it. */
enum Bug {
    DROPS_WRITE_MIDDLE("write/three-packets"),
    STORES_PAD("write/pad-1"),
    IGNORES_KEY_TAG("access/write-wrong-tag"),
    STORES_BEFORE_KEY_CHECK("access/write-wrong-tag"),
    RANGE_OFF_BY_ONE("bounds/write-past-end"),
    ADDRESS_OF_32_BITS("bounds/high-address-bits"),
    EMPTY_REQUEST_NEEDS_KEY("write/empty"),
    IGNORES_ICRC("header/bad-icrc"),
    IGNORES_PARTITION_KEY("header/pkey-other"),
    RUNS_DUPLICATE_WRITE("duplicate/write"),
    RUNS_DUPLICATE_ATOMIC("duplicate/fetch-add"),
    IGNORES_DUPLICATE_READ("duplicate/read"),
    NAKS_EVERY_PACKET_OF_A_GAP("psn/one-nak-per-gap"),
    NAK_NAMES_PSN_RECEIVED("psn/gap"),
    MSN_COUNTS_PACKETS("write/msn-counts-messages"),
    READ_TAKES_ONE_PSN("read/mtu-plus-one"),
    READ_ADDRESS_STANDS_STILL("read/four-packets"),
    SWAP_COMPARES_32_BITS("atomic/swap-unequal"),
    ADD_LOSES_CARRY("atomic/fetch-add-wraps"),
    TAKES_MISALIGNED_ATOMIC("atomic/misaligned-by-4"),
    TAKES_READ_INSIDE_WRITE("order/read-inside-write"),
    TAKES_SHORT_FIRST("length/write-first-short"),
    SURVIVES_FATAL_NAK("order/write-last-alone"),
    ANSWERS_DUPLICATES_AFTER_ERROR("state/silent-after-fatal"),
    IGNORES_SEQUENCE_NAK("requester/sequence-nak"),
    RESENDS_ONE_PACKET("requester/go-back-n"),
    RESUMES_WITH_FIRST("requester/resume-write"),
    RESUMES_WITH_FIRST_BYTES("requester/resume-write"),
    RESUMED_READ_KEEPS_ADDRESS("requester/gap-in-read"),
    STORES_RESPONSES_AT_START("requester/read-long"),
    TAKES_GHOST_ACK("requester/ghost-ack"),
    TAKES_DAMAGED_ACK("requester/damaged-ack"),
    IGNORES_FATAL_NAK("requester/fatal-nak-between"),
    ADDS_IN_COMPARE_FIELD("requester/fetch-add"),
    LOSES_ATOMIC_RESULT("requester/fetch-add"),
    TAKES_STALE_NAK("requester/stale-nak"),
    STORES_REPEATED_RESPONSE("requester/repeated-read-response"),
    GHOST_ACK_MOVES_PSN("requester/ghost-ack-when-idle"),
    TIMER_STOPS_INSIDE_READ("requester/lost-last-read-response"),
    ACK_COMPLETES_READ("requester/ack-past-read"),
    ACK_COMPLETES_ONE_MESSAGE("requester/coalesced-ack-stops-timer"),
    SKIPS_RNR_WAIT("requester/rnr-wait"),
    RETRIES_FATAL_NAK("requester/access-nak"),
    RETRIES_FOR_EVER("requester/retry-limit");

    final String caughtBy;

    Bug(String caughtBy) {
        this.caughtBy = caughtBy;
    }

    boolean isInRequester() {
        return caughtBy.startsWith("requester/");
    }
}
