package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import org.jspecify.annotations.Nullable;

/** The NAKs in one flow's responses: each kind's finding, the cost of RNR waits, and the rules about NAKs. */
final class Naks {
    private static final int STALLED_AFTER = 3;
    private static final int NONE = -1;
    private static final String STALLED =
            "PSN %d drew %d RNR NAKs and was never accepted. Unless its rnr_retry is 7 (for ever), the requester gets IBV_WC_RNR_RETRY_EXC_ERR.";

    private final Flow flow;
    private final Shared shared;

    private int refusedPsn = NONE;
    private int refusals;
    private long firstRefusalFrame;
    private long firstRefusalTime;
    private long lastRefusalFrame;
    private long lastRefusalTime;
    long rnrNaks;
    long rnrNanos;

    /** The latest ACK that ended a message. */
    private int ackedPsn = NONE;

    private int ackedMsn;
    private int credits;
    private long ackFrame;

    int fatalPsn = NONE;
    private int fatalMsn;
    private long fatalFrame;

    Naks(Flow flow, Shared shared) {
        this.flow = flow;
        this.shared = shared;
    }

    void accept(Headers nak, @Nullable Requests requests, long position) {
        int syndrome = nak.syndrome();
        SentPacket request = requests == null ? null : requests.replies.onNak(nak, position);
        if (refusedPsn != NONE && nak.psn != refusedPsn && Psn.distance(refusedPsn, nak.psn) > 0) {
            endRefusals(nak.time);
        }
        if (Syndrome.isRnrNak(syndrome)) {
            onNotReady(nak, requests, request);
        } else if (syndrome == Syndrome.NAK_SEQUENCE) {
            onSequenceError(nak, requests, request, position);
        } else if (Syndrome.isFatalNak(syndrome)) {
            fatalPsn = nak.psn;
            fatalMsn = nak.msn();
            fatalFrame = nak.frame;
            endRefusals(nak.time);
            FatalNaks.report(nak, flow, requests, request, shared.keys);
            return;
        }
        if (requests != null && !Syndrome.isReserved(syndrome)) {
            requests.retries.onNak(nak, position, nak.psn == refusedPsn);
        }
    }

    private void onNotReady(Headers nak, @Nullable Requests requests, @Nullable SentPacket request) {
        if (nak.psn != refusedPsn) {
            endRefusals(lastRefusalTime);
            refusedPsn = nak.psn;
            firstRefusalFrame = nak.frame;
            firstRefusalTime = nak.time;
            if (requests != null && request != null) {
                checkCredits(nak, requests, request);
            }
        }
        refusals++;
        rnrNaks++;
        lastRefusalFrame = nak.frame;
        lastRefusalTime = nak.time;
        Draft finding = flow.sheet().raise(Rule.RNR_NAK, nak.frame, "The responder was not ready for");
        if (finding.isRead()) {
            boolean needsNoReceive = request != null && !request.opcode().consumesReceive();
            finding.append(describe(request, nak)
                            + (needsNoReceive
                                    ? ", which takes no receive (a page fault?),"
                                    : ": no receive was posted,"))
                    .append("so the requester must wait "
                            + Words.duration((double) Syndrome.rnrDelayNanos(nak.syndrome())) + ".")
                    .evidence(request == null ? 0 : request.frame);
        }
        if (refusals == STALLED_AFTER) {
            flow.sheet()
                    .announce(Rule.RNR_STALLED, firstRefusalFrame, STALLED, refusedPsn, refusals)
                    .evidence(nak.frame);
        }
    }

    private void checkCredits(Headers nak, Requests requests, SentPacket refused) {
        long acked = requests.positionOf(ackedPsn);
        if (ackedPsn == NONE
                || credits == Syndrome.UNLIMITED
                || !refused.opcode().consumesReceive()
                || !requests.isOrderly()
                || acked >= refused.position
                || acked < requests.window.get(0).position) {
            return;
        }
        int before = 0;
        int after = 0;
        for (int i = requests.window.indexAtOrBefore(acked) + 1; i < requests.window.size(); i++) {
            SentPacket sent = requests.window.get(i);
            before += sent.opcode().consumesReceive() && sent.position < refused.position ? 1 : 0;
            after += sent.kind() == Kind.SEND && sent.opcode().consumesReceive() && sent.position > refused.position
                    ? 1
                    : 0;
        }
        if (before < credits) {
            flow.connection
                    .acrossSides(
                            Rule.RNR_DESPITE_CREDITS,
                            nak.frame,
                            "The responder refuses %s, though frame %d gave %s.",
                            refused.describe(),
                            ackFrame,
                            Words.count(credits, "credit"))
                    .evidence(ackFrame);
        } else if (after > 0) {
            flow.connection
                    .acrossSides(
                            Rule.CREDITS_IGNORED,
                            refused.frame,
                            "Frame %d gave %s, and the requester sent %d messages that need a receive.",
                            ackFrame,
                            Words.count(credits, "credit"),
                            before + 1 + after)
                    .evidence(ackFrame)
                    .evidence(nak.frame);
        }
    }

    private void onSequenceError(
            Headers nak, @Nullable Requests requests, @Nullable SentPacket request, long position) {
        if (nak.psn == refusedPsn) {
            flow.sheet()
                    .raise(
                            Rule.RNR_THEN_SEQUENCE_NAK,
                            nak.frame,
                            "A sequence NAK follows the RNR NAK for PSN %d, as on Linux rxe; nothing was lost.",
                            nak.psn)
                    .evidence(lastRefusalFrame);
            return;
        }
        boolean behindAck =
                ackedPsn != NONE && Psn.distance(nak.psn, ackedPsn) >= 0 && nak.msn() == ackedMsn && ackedMsn != 0;
        if (behindAck
                && requests != null
                && request != null
                && !requests.retries.any()
                && position > requests.firstPosition) {
            flow.connection
                    .acrossSides(
                            Rule.NAK_FOR_ACKNOWLEDGED,
                            nak.frame,
                            "The responder expects PSN %d, but has acknowledged PSN %d.",
                            nak.psn,
                            ackedPsn)
                    .evidence(ackFrame);
        }
        Draft finding = flow.sheet()
                .raise(
                        Rule.NAK_SEQUENCE,
                        nak.frame,
                        "The responder got a later packet while it expected PSN %d.",
                        nak.psn)
                .detail("psn", nak.psn);
        CmAgreements.checkExpectedPsn(flow, nak);
        if (requests == null || !finding.isRead()) {
            return;
        }
        requests.retries.blameReordering(finding, position);
        if (request != null && !finding.hasCause()) {
            finding.evidence(request.latest().frame);
            if (request.is(Headers.ICRC_BAD)) {
                finding.cause(Cause.BAD_ICRC, "That packet has a wrong ICRC in frame " + request.frame + ".");
            } else {
                finding.append("That packet passed in frame " + request.latest().frame
                                + ", so it went astray between the capture point and the responder.")
                        .detail("lossSide", "responder");
            }
        } else if (request == null && position > requests.firstPosition) {
            finding.append("The capture lacks it too, so it went astray between the requester and the capture point.")
                    .detail("lossSide", "requester")
                    .evidence(firstAfter(requests, position));
        }
    }

    private static long firstAfter(Requests requests, long position) {
        int index = requests.window.indexAtOrBefore(position) + 1;
        return index < requests.window.size() ? requests.window.get(index).frame : 0;
    }

    void onPositive(Headers response, @Nullable Requests requests, @Nullable SentPacket request) {
        if (refusedPsn != NONE && Psn.distance(refusedPsn, response.psn) >= 0) {
            endRefusals(response.time);
        }
        if (fatalPsn != NONE && requests != null && request != null && carriesOnAfterFatal(response, requests)) {
            flow.connection
                    .acrossSides(
                            Rule.RESPONSE_AFTER_FATAL_NAK,
                            response.frame,
                            "The responder answers %s after its fatal NAK in frame %d.",
                            request.describe(),
                            fatalFrame)
                    .evidence(fatalFrame);
        }
        if (response.kind() == Kind.ACKNOWLEDGE && request != null && request.endsMessage()) {
            noteAck(response.psn, response.word, response.frame);
        }
    }

    void noteAck(int psn, int aeth, long frame) {
        ackedPsn = psn;
        ackedMsn = aeth & Psn.MASK;
        credits = Syndrome.credits(aeth >>> 24);
        ackFrame = frame;
    }

    /** No request stands refused. */
    boolean isCalm() {
        return refusedPsn == NONE && fatalPsn == NONE;
    }

    /** True for a positive response past a fatal NAK that no reset explains: PSNs and MSN simply go on. */
    private boolean carriesOnAfterFatal(Headers response, Requests requests) {
        long position = requests.positionOf(response.psn);
        long fatal = requests.positionOf(fatalPsn);
        SentPacket request = requests.window.atOrBefore(position);
        return position > fatal
                && request != null
                && request.position > fatal
                && !requests.retries.any()
                && Responses.isUnbrokenSince(requests, fatal, position)
                && (!response.opcode().has(Header.AETH) || Psn.distance(fatalMsn, response.msn()) > 0)
                && (fatalMsn > 0 || request.frame < fatalFrame);
    }

    private void endRefusals(long time) {
        if (refusedPsn != NONE) {
            rnrNanos += Math.max(0, time - firstRefusalTime);
        }
        refusedPsn = NONE;
        refusals = 0;
    }

    void close() {
        if (refusals >= STALLED_AFTER) {
            Flow peer = flow.peer;
            SentPacket request = peer == null || peer.requests.isEmpty()
                    ? null
                    : peer.requests.window.atOrBefore(peer.requests.positionOf(refusedPsn));
            Draft finding = flow.sheet()
                    .raise(Rule.RNR_STALLED, firstRefusalFrame, STALLED, refusedPsn, refusals)
                    .evidence(lastRefusalFrame);
            if (peer != null && request != null) {
                finding.evidence(request.frame);
                peer.requests.replies.fail(request, "rnr");
            }
        }
        endRefusals(lastRefusalTime);
    }

    static String describe(@Nullable SentPacket request, Headers nak) {
        return request != null ? request.describe() : "the request with PSN " + nak.psn;
    }
}
