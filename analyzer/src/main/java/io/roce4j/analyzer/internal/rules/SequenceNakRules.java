package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Responses;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;

/** A responder's sequence NAKs, and where the packet that each misses went astray. */
final class SequenceNakRules extends Subscriber {

    private static final FlowState<Rnr> RNR = new FlowState<>(Rnr::new);

    /** A flow's latest RNR NAK. */
    private static final class Rnr {
        int notReadyPsn;
        long notReadyFrame;
    }

    /** Adds the cause to a finding about a PSN, and returns true, if that packet was only late. */
    static boolean blameReordering(Draft finding, Requests requests, int psn) {
        long frame = requests.overtakenFrame(psn);
        if (frame != 0 && !finding.hasCause()) {
            finding.cause(Cause.REORDERING, "That packet was not lost: it arrived late, in frame " + frame + ".")
                    .evidence(frame);
        }
        return frame != 0;
    }

    @Override
    void onNak(Side side, Packet nak, Reply reply) {
        Rnr rnr = Syndrome.isRnrNak(nak.syndrome()) ? RNR.of(side) : RNR.ifAny(side);
        if (rnr != null && Syndrome.isRnrNak(nak.syndrome())) {
            rnr.notReadyPsn = nak.psn();
            rnr.notReadyFrame = nak.frame();
        } else if (rnr != null && nak.syndrome() == Syndrome.NAK_SEQUENCE && nak.psn() == rnr.notReadyPsn) {
            side.raise(
                            Rule.RNR_THEN_SEQUENCE_NAK,
                            nak.frame(),
                            "A sequence NAK follows the RNR NAK for PSN %d, as on Linux rxe; nothing was lost.",
                            nak.psn())
                    .evidence(rnr.notReadyFrame);
        } else if (nak.syndrome() == Syndrome.NAK_SEQUENCE) {
            checkAgainstAck(side, nak, reply);
            if (!side.findings().countsAgain(Rule.NAK_SEQUENCE)) {
                report(side, nak, reply);
            }
        }
    }

    private void checkAgainstAck(Side side, Packet nak, Reply reply) {
        Responses responses = side.responses();
        Requests requests = side.askedBy(reply);
        int ackedMsn = responses.ackWord() & Psn.MASK;
        boolean behindAck = responses.ackPsn() >= 0
                && Psn.distance(nak.psn(), responses.ackPsn()) >= 0
                && nak.msn() == ackedMsn
                && ackedMsn != 0;
        if (behindAck
                && requests != null
                && reply.index() >= 0
                && !requests.hasRetried()
                && reply.position() > requests.first()) {
            side.acrossSides(
                            Rule.NAK_FOR_ACKNOWLEDGED,
                            nak.frame(),
                            "The responder expects PSN %d, but has acknowledged PSN %d.",
                            nak.psn(),
                            responses.ackPsn())
                    .evidence(responses.ackFrame());
        }
    }

    private void report(Side side, Packet nak, Reply reply) {
        String sentence = "The responder got a later packet while it expected PSN %d.";
        Draft finding = side.raise(Rule.NAK_SEQUENCE, nak.frame(), sentence, nak.psn())
                .at(nak.time())
                .detail("psn", nak.psn());
        Requests requests = side.askedBy(reply);
        if (requests == null) {
            return;
        }
        finding.ifPairedRightElse(sentence, nak.psn());
        // A sniffer may record a NAK after the resend that it drew, which then looks like a late packet.
        if (requests.overtakenFrame(nak.psn()) != 0
                && (!requests.wasSurelyOvertaken() || blameReordering(finding, requests, nak.psn()))) {
            return;
        }
        Sighting packet = requests.sightingOf(nak.psn());
        Message request = side.requestOf(reply);
        long frame = packet != null ? packet.frame() : request != null ? request.frame() : 0;
        if (packet != null && packet.is(Packet.ICRC_BAD)) {
            finding.cause(Cause.BAD_ICRC, "That packet has a wrong ICRC in frame " + frame + ".")
                    .evidence(frame);
        } else if (frame != 0) {
            finding.append(
                            "That packet passed in frame %d, so it went astray between the capture point and the responder.",
                            frame)
                    .detail("lossSide", "responder")
                    .evidence(frame);
        } else if (reply.position() > requests.first()) {
            int after = requests.messages().indexAtOrBefore(reply.position()) + 1;
            finding.append("The capture lacks it too, so it went astray between the requester and the capture point.")
                    .detail("lossSide", "requester")
                    .evidence(
                            after < requests.messages().size()
                                    ? requests.messages().get(after).frame()
                                    : 0);
        }
    }
}
