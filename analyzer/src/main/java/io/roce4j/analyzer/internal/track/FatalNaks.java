package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Syndrome;
import org.jspecify.annotations.Nullable;

/** Words the NAKs that end a connection, and finds their likely cause. */
final class FatalNaks {
    private FatalNaks() {}

    static void report(
            Headers nak, Flow responder, @Nullable Requests requests, @Nullable SentPacket request, KeyLedger keys) {
        Rule rule = switch (nak.syndrome()) {
            case Syndrome.NAK_INVALID_REQUEST -> Rule.NAK_INVALID_REQUEST;
            case Syndrome.NAK_REMOTE_ACCESS -> Rule.NAK_REMOTE_ACCESS;
            case Syndrome.NAK_REMOTE_OPERATION -> Rule.NAK_REMOTE_OPERATION;
            default -> Rule.NAK_INVALID_RD_REQUEST;
        };
        String status = switch (rule) {
            case NAK_INVALID_REQUEST -> "REM_INV_REQ";
            case NAK_REMOTE_ACCESS -> "REM_ACCESS";
            case NAK_REMOTE_OPERATION -> "REM_OP";
            default -> "REM_INV_RD_REQ";
        };
        String target = request != null && request.usesKey()
                ? " at " + Words.address(request.address) + " with R_Key " + Words.hex32(request.remoteKey)
                : "";
        Draft finding = responder
                .sheet()
                .raise(
                        rule,
                        nak.frame,
                        "%s refused %s%s: the requester gets IBV_WC_%s_ERR; everything queued behind it is flushed.",
                        responder.route.sourceText,
                        Naks.describe(request, nak),
                        target,
                        status);
        responder.connection.failed = true;
        if (requests == null) {
            return;
        }
        if (request != null) {
            finding.evidence(request.frame).evidence(request.messageFrame).detail("requestFrame", request.frame);
            if (request.isTrusted() && !responder.connection.isAmbiguous()) {
                explain(rule, finding, request, requests, keys);
                checkHabits(rule, nak, request, responder.sheet());
            }
        }
        requests.replies.onFatalNak(request, nak, rule);
    }

    private static void explain(Rule rule, Draft finding, SentPacket request, Requests requests, KeyLedger keys) {
        if (request.is(Headers.MALFORMED)) {
            finding.cause(Cause.MALFORMED_REQUEST, "Frame " + request.frame + " breaks a rule itself.");
        } else if (rule == Rule.NAK_REMOTE_ACCESS && request.usesKey()) {
            keys.explainRefusal(requests.flow.route, request, finding);
        } else if (rule == Rule.NAK_REMOTE_OPERATION && request.kind() == Kind.SEND) {
            finding.cause(
                    Cause.RECEIVE_BUFFER,
                    request.opcode().position().starts()
                            ? "The responder could not use the receive that it had posted: its buffer has another PD or a stale key, or (on Linux rxe) is too small."
                            : "The responder took the start of the SEND and failed within bytes "
                                    + (request.messageBytes - request.payloadLength) + " to " + request.messageBytes
                                    + ", so the posted receive is too small or has a bad later entry.");
        } else if (rule == Rule.NAK_INVALID_REQUEST) {
            explainInvalidRequest(finding, request, requests);
        }
    }

    private static void explainInvalidRequest(Draft finding, SentPacket request, Requests requests) {
        Replies replies = requests.replies;
        Kind kind = request.kind();
        int payload = request.payloadLength;
        boolean full = !request.endsMessage();
        boolean firstOfItsSize = payload > replies.largestAccepted && (full || payload > Mtu.MIN);
        Flow responder = requests.flow.peer;
        int responderMtu = responder == null ? 0 : responder.mtu();
        boolean fitsResponder = responderMtu != 0 && (full ? payload == responderMtu : payload <= responderMtu);
        boolean mtuFits = firstOfItsSize && !fitsResponder;
        String mtuEvidence = "It is the first packet to carry " + payload + " bytes"
                + (responderMtu != 0
                        ? ", and the responder segments at " + responderMtu + "."
                        : "; the responder's path MTU may be another.");
        if (mtuFits && (full || responderMtu != 0)) {
            finding.cause(Cause.MTU_MISMATCH, mtuEvidence);
        }
        if (kind == Kind.SEND) {
            finding.cause(
                    Cause.RECEIVE_BUFFER, "The SEND is well-formed, so it may be longer than the posted receive.");
        } else if (!replies.hasAccepted(kind) && replies.hasAcceptedAny()) {
            finding.cause(
                    Cause.OPERATION_NOT_ENABLED,
                    "Other requests worked on this connection, but no " + OperationLog.nameOf(kind) + " ever did.");
        } else if (kind.needsOwnResponse() && replies.hasAccepted(kind) && replies.unansweredReadsUpTo(request) > 1) {
            finding.cause(
                    Cause.TOO_MANY_READS, "Earlier ones worked, and this one came while others were still unanswered.");
        }
        if (mtuFits && !full && responderMtu == 0 && replies.hasAcceptedAny()) {
            finding.cause(Cause.MTU_MISMATCH, mtuEvidence);
        }
    }

    private static void checkHabits(Rule rule, Headers nak, SentPacket request, Sheet sheet) {
        if (rule == Rule.NAK_REMOTE_OPERATION
                && request.kind() == Kind.SEND
                && !request.opcode().position().starts()) {
            sheet.raise(
                            Rule.SEND_OVERFLOW_AS_OPERATIONAL,
                            nak.frame,
                            "Linux rxe sends this NAK for a SEND that is too long, where others send \"invalid request\".")
                    .evidence(request.frame);
        }
        if (request.kind() == Kind.READ
                && nak.psn == request.psn
                && request.responseFrame != 0
                && request.resends == 0
                && !request.settled) {
            sheet.raise(
                            Rule.READ_NAK_AT_REQUEST_PSN,
                            nak.frame,
                            "The NAK carries the READ's own PSN, though responses to it were already sent.")
                    .evidence(request.responseFrame);
        }
    }
}
