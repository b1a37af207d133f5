package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Rule;

/** The notes that ask nothing of the user. */
public final class Harmless {
    private Harmless() {}

    /** The sentence that ends such a note, after a space; nothing for any other rule. */
    public static String remarkOn(Rule rule) {
        return switch (rule) {
            case CAPTURE_GAP -> " This is harmless to the traffic.";
            case CAPTURE_OFFLOAD,
                    CAPTURE_REWRITTEN,
                    CHECKSUM_OFFLOAD,
                    DC_TRANSPORT,
                    ROCE_VERSIONS_INTERWORK,
                    QP_REUSED,
                    RESERVED_BITS,
                    SOLICITED_MISPLACED,
                    READ_RESUMED_WITHOUT_FIRST,
                    RNR_THEN_SEQUENCE_NAK,
                    DUPLICATE_ACK_BEHIND,
                    ACK_REQUEST_UNRELIABLE,
                    FETCH_ADD_COMPARE_SET -> " This is harmless.";
            default -> "";
        };
    }
}
