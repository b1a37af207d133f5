package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import org.jspecify.annotations.Nullable;

/** Words the NAKs that end a connection, and finds their likely cause. */
final class FatalNakRules extends Subscriber {

    private static final FlowState<Refusal> REFUSAL = new FlowState<>(Refusal::new);

    /** A flow's latest fatal NAK, and its first refused key. */
    private static final class Refusal {
        int fatalPsn;
        int fatalMsn;
        long fatalFrame;
        int refusedKey;
        long refusedKeyFrame;
    }

    static Rule ruleOf(int syndrome) {
        return switch (syndrome) {
            case Syndrome.NAK_INVALID_REQUEST -> Rule.NAK_INVALID_REQUEST;
            case Syndrome.NAK_REMOTE_ACCESS -> Rule.NAK_REMOTE_ACCESS;
            case Syndrome.NAK_REMOTE_OPERATION -> Rule.NAK_REMOTE_OPERATION;
            default -> Rule.NAK_INVALID_RD_REQUEST;
        };
    }

    @Override
    void onNak(Side side, Packet nak, Reply reply) {
        if (!Syndrome.isFatalNak(nak.syndrome())) {
            return;
        }
        Refusal refusal = REFUSAL.of(side);
        Rule rule = ruleOf(nak.syndrome());
        if (nak.frame() == refusal.fatalFrame) {
            side.findings().withdraw(rule); // It is being held against the requests of a better peer.
            refusal.refusedKeyFrame = 0;
        }
        refusal.fatalPsn = nak.psn();
        refusal.fatalMsn = nak.msn();
        refusal.fatalFrame = nak.frame();
        Requests requests = side.askedBy(reply);
        Message request = side.requestOf(reply);
        Sighting packet = requests == null ? null : requests.sightingOf(nak.psn());
        Draft finding = report(side, rule, nak, request, packet);
        if (requests != null && request != null) {
            long frame = packet == null || nak.psn() == request.psn() ? request.frame() : packet.frame();
            finding.evidence(frame).evidence(request.frame()).detail("requestFrame", frame);
            if (packet == null ? request.isStartKnown() : packet.is(Packet.TRUSTED)) {
                new RefusalCauses(side, requests, reply, packet, finding).explain(rule, frame);
                checkHabits(side, rule, nak, request, frame, reply.position() > request.first());
            }
            if (rule == Rule.NAK_REMOTE_ACCESS && request.usesKey() && refusal.refusedKeyFrame == 0) {
                refusal.refusedKey = request.remoteKey();
                refusal.refusedKeyFrame = frame;
            }
        }
    }

    /** No reset explains a positive response past a fatal NAK where PSNs and MSN simply go on. */
    @Override
    void onResponse(Side side, Packet response, Reply reply) {
        Refusal refusal = REFUSAL.ifAny(side);
        if (refusal == null) {
            return;
        }
        Requests requests = side.askedBy(reply);
        Message request = side.requestOf(reply);
        if (requests == null || request == null) {
            return;
        }
        long fatal = requests.positionOf(refusal.fatalPsn);
        if (request.first() > fatal
                && !requests.hasRetried()
                && requests.isUnbroken(fatal, reply.position())
                && (!response.opcode().has(Header.AETH) || Psn.distance(refusal.fatalMsn, response.msn()) > 0)
                && (refusal.fatalMsn > 0 || request.frame() < refusal.fatalFrame)) {
            side.acrossSides(
                            Rule.RESPONSE_AFTER_FATAL_NAK,
                            response.frame(),
                            "The responder answers %s after its fatal NAK in frame %d.",
                            Phrases.of(request),
                            refusal.fatalFrame)
                    .evidence(refusal.fatalFrame);
        }
    }

    @Override
    void onEnding(Side side, Ending ending) {
        Refusal refusal = REFUSAL.ifAny(side);
        if (refusal != null && refusal.refusedKeyFrame != 0 && ending.basis().isSure() && !side.isSupposed()) {
            side.tallies().keys().noteRefusal(side.flow().source(), refusal.refusedKey, refusal.refusedKeyFrame);
        }
    }

    private Draft report(Side side, Rule rule, Packet nak, @Nullable Message request, @Nullable Sighting packet) {
        String status = switch (rule) {
            case NAK_INVALID_REQUEST -> "REM_INV_REQ";
            case NAK_REMOTE_ACCESS -> "REM_ACCESS";
            case NAK_REMOTE_OPERATION -> "REM_OP";
            default -> "REM_INV_RD_REQ";
        };
        String target = request != null && request.usesKey()
                ? " at " + Words.address(request.address()) + " with R_Key " + Words.hex32(request.remoteKey())
                : "";
        String sentence = "%s refused %s: the requester gets IBV_WC_%s_ERR; everything queued behind it is flushed.";
        Address responder = side.flow().source();
        return side.raise(
                        rule,
                        nak.frame(),
                        sentence,
                        responder,
                        Phrases.refusedBy(nak, request, packet) + target,
                        status)
                .ifPairedRightElse(sentence, responder, Phrases.refusedBy(nak, null, null), status);
    }

    private void checkHabits(Side side, Rule rule, Packet nak, Message request, long refusedFrame, boolean partWay) {
        if (rule == Rule.NAK_REMOTE_OPERATION && request.kind() == Kind.SEND && partWay) {
            side.acrossSides(
                            Rule.SEND_OVERFLOW_AS_OPERATIONAL,
                            nak.frame(),
                            "Linux rxe sends this NAK for a SEND that is too long, where others send \"invalid request\".")
                    .evidence(refusedFrame);
        }
        if (request.kind() == Kind.READ
                && !partWay
                && request.responseFrame() != 0
                && !request.wasResent()
                && !request.hasLastResponse()) {
            side.acrossSides(
                            Rule.READ_NAK_AT_REQUEST_PSN,
                            nak.frame(),
                            "The NAK carries the READ's own PSN, though responses to it were already sent.")
                    .evidence(request.responseFrame());
        }
    }
}
