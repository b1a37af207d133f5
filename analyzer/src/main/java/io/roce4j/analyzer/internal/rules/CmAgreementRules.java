package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;

/** Holds a connection's traffic to the PSNs and READ depth that its CM exchange agreed. {@link MtuRules} has the MTU. */
final class CmAgreementRules extends Subscriber {

    @Override
    void onOtherStart(Side side, Packet request, Agreement agreed) {
        if (request.psn() == agreed.peerPsn()) {
            side.raise(
                            Rule.CM_PSN_MISMATCH,
                            request.frame(),
                            "%s starts at PSN %d, the value that it announced itself; its peer expects %d.",
                            side.flow().source(),
                            request.psn(),
                            agreed.psn())
                    .evidence(agreed.requestFrame())
                    .evidence(agreed.replyFrame());
        } else {
            side.raise(
                            Rule.CM_PSN_UNCONFIRMED,
                            request.frame(),
                            "The first request has PSN %d, and the CM agreed on %d.",
                            request.psn(),
                            agreed.psn())
                    .evidence(agreed.replyFrame());
        }
    }

    /** A responder that still expects the agreed PSN proves that the requester did not send it. */
    @Override
    void onNak(Side side, Packet nak, Reply reply) {
        Side peer = side.peer();
        Agreement agreed = peer == null ? null : peer.sequencer().exchange();
        Requests requests = peer == null ? null : peer.sequencer().requests();
        if (peer == null
                || agreed == null
                || requests == null
                || peer.findings().has(Rule.CM_PSN_MISMATCH)) {
            return;
        }
        int first = (int) requests.first() & Psn.MASK;
        if (nak.syndrome() == Syndrome.NAK_SEQUENCE
                && nak.psn() == agreed.psn()
                && nak.msn() == 0
                && !agreed.allows(first)) {
            peer.raise(
                            Rule.CM_PSN_MISMATCH,
                            requests.messages().get(0).frame(),
                            "%s starts at PSN %d, but the CM agreed on %d, which its peer still expects.",
                            peer.flow().source(),
                            first,
                            nak.psn())
                    .evidence(agreed.replyFrame())
                    .evidence(nak.frame());
        }
    }

    /** Every READ or atomic that passed well before this final response was sent while its request was outstanding. */
    @Override
    void onResponse(Side side, Packet response, Reply reply) {
        if (side.sequencer().agreement() == null
                || response.kind() == Kind.ACKNOWLEDGE
                || !response.opcode().position().ends()) {
            return;
        }
        Side peer = side.peer();
        Agreement agreed = peer == null ? null : peer.sequencer().agreement();
        Requests requests = side.askedBy(reply);
        if (agreed == null || requests == null || reply.index() < 0 || !reply.advances() || !requests.isOrderly()) {
            return;
        }
        Messages messages = requests.messages();
        int depth = agreed.readDepth();
        int outstanding = 1;
        for (int i = reply.index() + 1; messages.size() - reply.index() > depth && i < messages.size(); i++) {
            Message later = messages.get(i);
            if (!response.is(Packet.COMPLETE) && response.time() - later.time() <= Vantage.SKEW) {
                break;
            }
            outstanding += later.kind().needsOwnResponse() ? 1 : 0;
        }
        if (outstanding > depth) {
            boolean roundedUp = depth > 0 && outstanding <= Integer.highestOneBit(2 * depth - 1);
            side.acrossSides(
                            roundedUp ? Rule.READ_DEPTH_ROUNDED_UP : Rule.CM_READ_DEPTH_EXCEEDED,
                            response.frame(),
                            "%d READs and atomics are outstanding, and the CM agreed on %d.",
                            outstanding,
                            depth)
                    .evidence(messages.get(reply.index()).frame())
                    .evidence(agreed.replyFrame());
        }
    }
}
