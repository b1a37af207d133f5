package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Responses;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.stream.IntStream;

/** A responder's RNR NAKs: what they cost, whether they ever end, and whether they agree with its credits. */
final class RnrRules extends Subscriber {
    private static final int STALLED_AFTER = 3;
    private static final int NONE = -1;
    private static final String STALLED =
            "PSN %d drew %d RNR NAKs and was never accepted. Unless its rnr_retry is 7 (for ever), the requester gets IBV_WC_RNR_RETRY_EXC_ERR.";

    private static final FlowState<Waits> WAITS = new FlowState<>(Waits::new);

    /** The RNR NAKs for one PSN, and what all of a flow's have cost. */
    private static final class Waits {
        int refusedPsn = NONE;
        int refusals;
        long firstFrame;
        long firstTime;
        long lastFrame;
        long lastTime;
        long nanos;
    }

    @Override
    void onResponse(Side side, Packet response, Reply reply) {
        Waits waits = WAITS.ifAny(side);
        if (waits != null && waits.refusedPsn != NONE && Psn.distance(waits.refusedPsn, response.psn()) >= 0) {
            endRefusals(side, response.time());
        }
    }

    @Override
    void onNak(Side side, Packet nak, Reply reply) {
        Waits waits = WAITS.ifAny(side);
        if (waits != null
                && waits.refusedPsn != NONE
                && (Psn.distance(waits.refusedPsn, nak.psn()) > 0 || Syndrome.isFatalNak(nak.syndrome()))) {
            endRefusals(side, nak.time());
        }
        if (Syndrome.isRnrNak(nak.syndrome())) {
            onNotReady(side, nak, reply);
        }
    }

    @Override
    void onEnding(Side side, Ending ending) {
        Waits waits = WAITS.ifAny(side);
        if (waits == null) {
            return;
        }
        Side peer = side.peer();
        Requests requests = peer == null ? null : peer.sequencer().requests();
        if (waits.refusals >= STALLED_AFTER) {
            Draft finding = side.raise(Rule.RNR_STALLED, waits.firstFrame, STALLED, waits.refusedPsn, waits.refusals)
                    .at(waits.firstTime)
                    .evidence(waits.lastFrame);
            Message request =
                    requests == null ? null : requests.messages().atOrBefore(requests.positionOf(waits.refusedPsn));
            if (peer != null && requests != null && request != null) {
                finding.evidence(ending.basis().isSure() ? request.frame() : 0);
                peer.giveUp(requests.positionOf(waits.refusedPsn), "rnr");
            }
        }
        side.findings()
                .amend(Rule.RNR_NAK)
                .total("timeLostMicros", (waits.nanos + waitUntil(side, waits, waits.lastTime)) / 1000)
                .sumUp(totals -> totals.getOrDefault("timeLostMicros", 0L) == 0
                        ? ""
                        : "In all, the waits cost " + Words.duration(totals.getOrDefault("timeLostMicros", 0L) * 1000.0)
                                + ".");
    }

    private void onNotReady(Side side, Packet nak, Reply reply) {
        Waits waits = WAITS.of(side);
        Requests requests = side.askedBy(reply);
        Message request = side.requestOf(reply);
        Sighting packet = requests == null ? null : requests.sightingOf(nak.psn());
        if (nak.psn() != waits.refusedPsn) {
            endRefusals(side, waits.lastTime);
            waits.refusedPsn = nak.psn();
            waits.firstFrame = nak.frame();
            waits.firstTime = nak.time();
            if (requests != null && request != null) {
                checkCredits(side, nak, requests, reply.index());
            }
        }
        waits.lastFrame = nak.frame();
        waits.lastTime = nak.time();
        if (!side.findings().countsAgain(Rule.RNR_NAK)) {
            String wait = Words.duration((double) Syndrome.rnrDelayNanos(nak.syndrome()));
            String sentence = "The responder was not ready for %s%s so the requester must wait %s.";
            boolean needsNoReceive = packet != null && !packet.opcode().consumesReceive();
            side.raise(
                            Rule.RNR_NAK,
                            nak.frame(),
                            sentence,
                            Phrases.refusedBy(nak, request, packet),
                            needsNoReceive ? ", which takes no receive (a page fault?)," : ": no receive was posted,",
                            wait)
                    .at(nak.time())
                    .evidence(request == null ? 0 : request.frame())
                    .ifPairedRightElse(sentence, Phrases.refusedBy(nak, null, null), ",", wait);
        }
        if (++waits.refusals == STALLED_AFTER) {
            side.findings()
                    .announce(Rule.RNR_STALLED, waits.firstFrame, STALLED, waits.refusedPsn, waits.refusals)
                    .evidence(nak.frame());
        }
    }

    private void checkCredits(Side side, Packet nak, Requests requests, int refusedIndex) {
        Responses responses = side.responses();
        Messages messages = requests.messages();
        Message refused = messages.get(refusedIndex);
        int credits = Syndrome.credits(responses.ackWord() >>> 24);
        int acked = responses.ackPsn() < 0 ? -1 : messages.indexAtOrBefore(requests.positionOf(responses.ackPsn()));
        if (acked < 0
                || acked >= refusedIndex
                || credits == Syndrome.UNLIMITED
                || !takesReceive(refused)
                || !requests.isOrderly()) {
            return;
        }
        long before = IntStream.range(acked + 1, refusedIndex)
                .filter(i -> takesReceive(messages.get(i)))
                .count();
        long after = IntStream.range(refusedIndex + 1, messages.size())
                .filter(i -> messages.get(i).kind() == Kind.SEND)
                .count();
        if (before < credits) {
            side.acrossSides(
                            Rule.RNR_DESPITE_CREDITS,
                            nak.frame(),
                            "The responder refuses %s, though frame %d gave %s.",
                            Phrases.of(refused),
                            responses.ackFrame(),
                            Words.count(credits, "credit"))
                    .evidence(responses.ackFrame());
        } else if (after > 0) {
            side.acrossSides(
                            Rule.CREDITS_IGNORED,
                            refused.frame(),
                            "Frame %d gave %s, and the requester sent %d messages that need a receive.",
                            responses.ackFrame(),
                            Words.count(credits, "credit"),
                            before + 1 + after)
                    .evidence(responses.ackFrame())
                    .evidence(nak.frame());
        }
    }

    private static boolean takesReceive(Message message) {
        return message.kind() == Kind.SEND || message.opcode().has(Header.IMM_DT);
    }

    private void endRefusals(Side side, long time) {
        Waits waits = WAITS.of(side);
        waits.nanos += waitUntil(side, waits, time);
        waits.refusedPsn = NONE;
        waits.refusals = 0;
    }

    private static long waitUntil(Side side, Waits waits, long time) {
        boolean counts = side.tallies().settings().window.meets(waits.firstFrame, waits.lastFrame);
        return waits.refusedPsn == NONE || !counts ? 0 : Math.max(0, time - waits.firstTime);
    }
}
