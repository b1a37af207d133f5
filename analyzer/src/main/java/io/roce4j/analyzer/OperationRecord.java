package io.roce4j.analyzer;

import org.jspecify.annotations.Nullable;

/**
 * One work request, rebuilt from its packets.
 *
 * @param frame its first packet in the capture
 * @param timeNanos of that packet, since 1970
 * @param connection a {@link Connection#id} or one of its aliases
 * @param size in bytes; of a SEND whose packets the capture missed, only what was seen, which may be parts of several
 * @param result "ok", "sent" (UC and UD), "unfinished", "flushed", "unanswered", "rnr", or the rule id of a NAK
 */
public record OperationRecord(
        long frame,
        long timeNanos,
        int connection,
        String requester,
        String responder,
        int responderQp,
        String kind,
        int psn,
        long size,
        String result,
        @Nullable Double latencyMicros) {}
