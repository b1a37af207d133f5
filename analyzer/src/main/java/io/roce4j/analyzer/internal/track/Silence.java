package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import org.jspecify.annotations.Nullable;

/** A request that was resent again and again with no reply, and what the wire shows of the reason. */
record Silence(long position, int resends, long lastFrame, long nanos) {
    static final int RESENDS = 3;

    /** The largest packet, BTH through ICRC, that fits an ordinary 1500-byte link. */
    private static final int FITS_ETHERNET = 1472;

    /** Tells listeners, though a reply may still come. */
    void announce(Flow flow) {
        SentPacket request = unansweredRequest(flow);
        if (request != null) {
            explain(flow.sheet().announce(Rule.UNANSWERED, request.frame, describe(request)), flow, request);
        }
    }

    /** Reports at the end of the connection, and returns the request that failed, if this is such a case. */
    @Nullable
    SentPacket report(Flow flow) {
        SentPacket request = unansweredRequest(flow);
        if (request == null) {
            return null;
        }
        explain(flow.sheet().raise(Rule.UNANSWERED, request.frame, describe(request)), flow, request);
        if (isLostEmptyRead(request)) {
            flow.sheet()
                    .raise(
                            Rule.EMPTY_READ_REPEAT_UNANSWERED,
                            lastFrame,
                            "A zero-length READ was answered once, and its repeats never, as Linux rxe 6.12 does.")
                    .evidence(request.responseFrame);
        }
        return request;
    }

    private String describe(SentPacket request) {
        return "No reply came to " + request.describe() + ", resent " + resends + " times over "
                + Words.duration((double) nanos)
                + ". When its retries run out the requester gets IBV_WC_RETRY_EXC_ERR; everything queued behind it is flushed.";
    }

    /** Silence shows only if the capture holds the other direction, and no unplaced reply could be the missing one. */
    private @Nullable SentPacket unansweredRequest(Flow flow) {
        SentPacket request = flow.requests.window.atOrBefore(position);
        Route back = flow.route.back;
        if (request == null
                || !back.isInCapture()
                || (flow.peer == null && back.lastOrphanResponseFrame > request.frame)) {
            return null;
        }
        return request;
    }

    private void explain(Draft finding, Flow flow, SentPacket request) {
        Replies replies = flow.requests.replies;
        finding.evidence(lastFrame).detail("resends", resends);
        if (replies.expectedFrame != 0 && neverSent(flow.requests, replies.expected)) {
            finding.cause(
                            Cause.PSN_MISMATCH,
                            "Frame " + replies.expectedFrame + " shows that the responder expects PSN "
                                    + (replies.expected & Psn.MASK) + ", which the requester never used.")
                    .evidence(replies.expectedFrame);
        } else if (request.is(Headers.ICRC_BAD)) {
            finding.cause(Cause.BAD_ICRC, "The request's ICRC is wrong.");
        } else if (flow.route.mixesVersions()) {
            finding.cause(
                    Cause.ROCE_VERSION_MISMATCH,
                    "The requester sends " + flow.route.version() + ", and its peer " + flow.route.back.version()
                            + ".");
        } else if (replies.responderFailedFrame != 0) {
            finding.cause(
                            Cause.RESPONDER_IN_ERROR,
                            "Frame " + replies.responderFailedFrame + " shows that the responder's QP failed.")
                    .evidence(replies.responderFailedFrame);
        } else if (isLostEmptyRead(request)) {
            finding.cause(
                            Cause.EMPTY_READ_REPEAT,
                            "The response in frame " + request.responseFrame
                                    + " never reached the requester, and the repeats got none.")
                    .evidence(request.responseFrame);
        } else if (flow.connection.sheet.has(Rule.MTU_DIFFERS)) {
            finding.cause(Cause.MTU_MISMATCH, "The two sides segment differently.");
        } else if (replies.expectedFrame != 0
                && replies.expected == request.position
                && request.length > FITS_ETHERNET
                && request.payloadLength > replies.largestAccepted) {
            finding.cause(
                            Cause.FRAME_TOO_LARGE,
                            "Later packets reached the responder, but never this one of " + request.payloadLength
                                    + " bytes.")
                    .evidence(replies.expectedFrame);
        }
    }

    private static boolean neverSent(Requests requests, long position) {
        return position < requests.firstPosition || position > requests.next;
    }

    private static boolean isLostEmptyRead(SentPacket request) {
        return request.kind() == Kind.READ && request.isSound() && request.dmaLength == 0 && request.responseFrame != 0;
    }
}
