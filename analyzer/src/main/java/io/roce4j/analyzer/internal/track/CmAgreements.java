package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Psn;

/** Holds a connection's traffic to what its CM exchange agreed. The MTU is checked by {@link Segmentation}. */
final class CmAgreements {
    private CmAgreements() {}

    static void checkFirstRequest(Flow flow, Headers packet) {
        int agreed = flow.requests.agreedPsn;
        Flow peer = flow.peer;
        if (agreed < 0 || peer == null || !packet.isTrusted() || mayFollow(agreed, packet.psn)) {
            return;
        }
        TrackedConnection connection = flow.connection;
        if (packet.psn == peer.requests.agreedPsn) {
            connection
                    .sheet
                    .raise(
                            Rule.CM_PSN_MISMATCH,
                            packet.frame,
                            "%s starts at PSN %d, the value that it announced itself; its peer expects %d.",
                            flow.route.sourceText,
                            packet.psn,
                            agreed)
                    .evidence(connection.requestFrame)
                    .evidence(connection.replyFrame);
            return;
        }
        connection
                .sheet
                .raise(
                        Rule.CM_PSN_UNCONFIRMED,
                        packet.frame,
                        "The first request has PSN %d, and the CM agreed on %d.",
                        packet.psn,
                        agreed)
                .evidence(connection.replyFrame);
        connection.agreedMtu = 0;
        connection.agreedRetries = -1;
        flow.requests.agreedDepth = -1;
        peer.requests.agreedDepth = -1;
    }

    /** A responder that still expects the agreed PSN proves that the requester did not send it. */
    static void checkExpectedPsn(Flow responder, Headers nak) {
        Flow requester = responder.peer;
        if (requester == null
                || requester.requests.isEmpty()
                || responder.sheet().has(Rule.CM_PSN_MISMATCH)) {
            return;
        }
        if (nak.psn == requester.requests.agreedPsn
                && nak.msn() == 0
                && !mayFollow(nak.psn, requester.firstRequestPsn)) {
            responder
                    .sheet()
                    .raise(
                            Rule.CM_PSN_MISMATCH,
                            requester.requests.window.get(0).frame,
                            "%s starts at PSN %d, but the CM agreed on %d, which its peer still expects.",
                            requester.route.sourceText,
                            requester.firstRequestPsn,
                            nak.psn)
                    .evidence(responder.connection.replyFrame)
                    .evidence(nak.frame);
        }
    }

    /** Every READ or atomic that passed before this final response was sent while the request was outstanding. */
    static void checkReadDepth(Requests requests, SentPacket request, Headers response) {
        int depth = requests.agreedDepth;
        int outstanding = requests.readsSent - request.readOrdinal + 1;
        if (depth < 0 || outstanding <= depth || !requests.isOrderly()) {
            return;
        }
        boolean roundedUp = depth > 0 && outstanding <= Integer.highestOneBit(2 * depth - 1);
        requests.flow
                .connection
                .acrossSides(
                        roundedUp ? Rule.READ_DEPTH_ROUNDED_UP : Rule.CM_READ_DEPTH_EXCEEDED,
                        response.frame,
                        "%d READs and atomics are outstanding, and the CM agreed on %d.",
                        outstanding,
                        depth)
                .evidence(request.frame)
                .evidence(requests.flow.connection.replyFrame);
    }

    private static boolean mayFollow(int agreed, int psn) {
        int missed = Psn.distance(agreed, psn);
        return missed >= 0 && missed <= Shared.FAR;
    }
}
