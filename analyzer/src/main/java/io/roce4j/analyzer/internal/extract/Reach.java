package io.roce4j.analyzer.internal.extract;

import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;

/** How much of a capture a rule needs to come to its finding again. */
public enum Reach {
    /** The packets of its connection around the finding and its evidence. */
    NEARBY,
    /** The whole connection, which is summed up. */
    CONNECTION,
    /** The same with its payload, in which an upper layer speaks. */
    PAYLOAD,
    /** All that its hosts send and get, and how long the capture goes on: what tells a dead peer from a blind tap. */
    HOSTS,
    /** Every host, as it compares them. */
    FABRIC,
    /** No frames give it, as it is about the file or the analysis. */
    FILE;

    public static Reach of(Rule rule) {
        return switch (rule) {
            case ONE_READ_AT_A_TIME,
                    CM_READ_DEPTH_EXCEEDED,
                    READ_DEPTH_ROUNDED_UP,
                    CM_MTU_IGNORED,
                    MTU_CHANGED,
                    MTU_DIFFERS,
                    CHECKSUM_OFFLOAD,
                    CAPTURE_REWRITTEN -> CONNECTION;
            case TRANSFER_OUTSIDE_COMMAND,
                    TRANSFER_AFTER_COMPLETION,
                    QUEUE_DEPTH_EXCEEDED,
                    COMMAND_FAILED,
                    COMMAND_SUSPECT,
                    COMMAND_UNFINISHED,
                    RESULTS_UNSEEN,
                    DISCONNECTED -> PAYLOAD;
            case UNANSWERED,
                    UNDELIVERABLE,
                    MESSAGE_STALLED,
                    RNR_STALLED,
                    CM_UNANSWERED,
                    STILL_WAITING,
                    ADDRESS_UNRESOLVED,
                    ROCE_VERSION_MIXED,
                    ROCE_VERSIONS_INTERWORK,
                    ONE_SOURCE_PORT,
                    QP_REUSED,
                    PAIRING_AMBIGUOUS -> HOSTS;
            case INCAST,
                    ECN_IGNORED,
                    TRAFFIC_CLASS_DIFFERS,
                    LATENCY_OUTLIER,
                    LOSS_OUTLIER,
                    PFC_STORM,
                    PACKET_TRIMMED,
                    CAPTURE_SPARSE -> FABRIC;
            case CAPTURE_TRUNCATED, CAPTURE_DROPPED, CAPTURE_LIMIT -> FILE;
            default -> NEARBY;
        };
    }

    /** Both RoCE and its upper layers tell of work that still waits. */
    public static boolean mayNeedPayload(Report report, Rule rule) {
        return of(rule) == PAYLOAD || (rule == Rule.STILL_WAITING && report.commands() != null);
    }

    /** Whether a rule rests on time that passed with nothing in it. */
    static boolean needsTheEnd(Rule rule) {
        return switch (rule) {
            case UNANSWERED,
                    MESSAGE_STALLED,
                    RNR_STALLED,
                    CM_UNANSWERED,
                    STILL_WAITING,
                    COMMAND_UNFINISHED,
                    PFC_STORM -> true;
            default -> false;
        };
    }
}
