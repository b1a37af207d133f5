package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Loss;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reports the times that a requester went back: what set each off, where the loss was, and what it cost. */
final class RetryRules extends Subscriber {
    /** Hardware starts with timers of microseconds that it doubles, so a shorter wait implies no timeout code. */
    private static final long SHORTEST_CODED_TIMEOUT = 4 * Vantage.MILLISECOND;

    private static final FlowState<Cost> COST = new FlowState<>(Cost::new);

    /** What a flow's retries have cost. */
    private static final class Cost {
        long packets;
        long bytes;
        long bytesReadAgain;
        long nanos;
        long lastRetryTime;
    }

    @Override
    void onRetry(Side side, Retry retry) {
        Cost cost = COST.of(side);
        // The waits of several retries may overlap, as when a READ is resumed again and again.
        long lost = Math.min(retry.waited(), Math.max(0, retry.first().time() - cost.lastRetryTime));
        cost.lastRetryTime = retry.first().time();
        if (retry.trigger() == Retry.Trigger.RNR) {
            checkRnrWait(side, retry, Objects.requireNonNull(retry.nak()));
            return;
        }
        if (!side.counts(retry.first().frame())) {
            return;
        }
        cost.nanos += retry.isCrossed() ? 0 : lost;
        if (retry.isFoundLate()) {
            cost.packets++;
            cost.bytes += Math.max(0, retry.first().payloadLength());
        }
        if (!side.findings().countsAgain(Rule.RETRANSMISSION)) {
            report(side, retry);
        }
    }

    @Override
    void onResend(Side side, Packet request, Retry retry, @Nullable Original original) {
        Cost cost = COST.of(side);
        if (retry.trigger() != Retry.Trigger.RNR && side.counts(request.frame())) {
            cost.packets++;
            cost.bytes += Math.max(0, request.payloadLength());
            cost.bytesReadAgain += request.kind() == Kind.READ ? request.dmaLength() : 0;
        }
        Original.Difference difference = original == null ? null : original.differenceTo(request);
        if (original != null && difference != null) {
            side.acrossSides(
                            Rule.RETRANSMISSION_DIFFERS,
                            request.frame(),
                            "PSN %d is sent again with %s.",
                            request.psn(),
                            describe(difference, original, request))
                    .evidence(original.packet().frame());
        } else if (original != null && original.hasOtherPayloadThan(request)) {
            long frame = original.packet().frame();
            side.raise(
                            Rule.RETRANSMISSION_PAYLOAD_DIFFERS,
                            request.frame(),
                            "PSN %d is sent again with other data than in frame %d.",
                            request.psn(),
                            frame)
                    .evidence(frame);
        }
    }

    @Override
    void onEnding(Side side, Ending ending) {
        Cost cost = COST.ifAny(side);
        if (cost == null) {
            return;
        }
        Draft finding = side.findings().amend(Rule.RETRANSMISSION);
        finding.total("packetsResent", cost.packets)
                .total("bytesResent", cost.bytes)
                .total("timeLostMicros", cost.nanos / 1000)
                .sumUp(RetryRules::describeCost);
        if (cost.bytesReadAgain > 0) {
            finding.total("bytesReadAgain", cost.bytesReadAgain);
        }
    }

    private static String describeCost(Map<String, Long> totals) {
        long payload = totals.getOrDefault("bytesResent", 0L);
        long readAgain = totals.getOrDefault("bytesReadAgain", 0L);
        long micros = totals.getOrDefault("timeLostMicros", 0L);
        return "In all, retries resent " + Words.count(totals.getOrDefault("packetsResent", 0L), "packet")
                + (payload == 0 ? "" : " (" + Words.bytes(payload) + ")")
                + (readAgain == 0 ? "" : ", which asked again for " + Words.bytes(readAgain) + " of READ data")
                + (micros == 0
                        ? "."
                        : (readAgain == 0 ? "" : ",") + " and cost " + Words.duration(micros * 1000.0) + ".");
    }

    private void report(Side side, Retry retry) {
        Sighting first = retry.first();
        Sighting original = retry.original();
        Retry.Nak nak = retry.nak();
        Draft finding = side.raise(Rule.RETRANSMISSION, first.frame(), "The requester went back to PSN %d", first.psn())
                .at(first.time())
                .evidence(original == null ? 0 : original.frame())
                .evidence(nak == null ? 0 : nak.frame())
                .detail("psn", first.psn());
        if (retry.trigger() == Retry.Trigger.TIMEOUT) {
            describeUnasked(finding, retry);
        } else if (nak != null) {
            finding.append("after a sequence NAK.").detail("trigger", "nak");
        } else {
            finding.append("after a later response showed that one was missing (an implied NAK).")
                    .detail("trigger", "implied-nak");
        }
        boolean mayBeReordering = side.requests().wasSurelyOvertaken() || retry.waited() < Vantage.SKEW;
        if (!(mayBeReordering && SequenceNakRules.blameReordering(finding, side.requests(), first.psn()))
                && !retry.isCrossed()) {
            describeSide(side, finding, retry);
        }
    }

    private static void describeUnasked(Draft finding, Retry retry) {
        String waited = Words.duration((double) retry.waited());
        // A timer runs for its nominal time or somewhat longer, and timestamps are not exact.
        int code = 63 - Long.numberOfLeadingZeros((long) (retry.waited() / 0.85) / Syndrome.timeoutNanos(0));
        if (retry.isCrossed()) {
            finding.append(
                            "only %s after the reply to it had passed: the two crossed, and nothing need have been lost.",
                            Words.duration((double) retry.sinceAnswer()))
                    .detail("trigger", "unknown");
        } else if (!retry.wayBackSeen()) {
            finding.append(
                            retry.waited() == 0
                                    ? "with no replies in the capture."
                                    : "after %s; the replies are not in the capture.",
                            waited)
                    .detail("trigger", "unknown");
        } else if (retry.waited() >= SHORTEST_CODED_TIMEOUT && code <= 31) {
            finding.append("after a timeout of %s (likely timeout code %d).", waited, code)
                    .detail("trigger", "timeout")
                    .detail("timeoutCode", code);
        } else {
            finding.append(
                            retry.waited() == 0
                                    ? "with no NAK before it in the capture."
                                    : "after %s, with no NAK before it in the capture.",
                            waited)
                    .detail("trigger", "timeout");
        }
    }

    private void describeSide(Side side, Draft finding, Retry retry) {
        Loss loss = retry.loss();
        if (!loss.isNearRequester() && SilenceCauses.psnMismatch(side) != null) {
            finding.append("Nothing need have been lost: the responder waits for another PSN.");
            return;
        }
        String sentence = switch (loss) {
            case REQUEST_NEAR_REQUESTER -> "The request was lost between the requester and the capture point.";
            case REQUEST_NEAR_RESPONDER -> "The request was lost between the capture point and the responder.";
            case REPLY_NEAR_REQUESTER -> "The reply was lost between the requester and the capture point.";
            case REPLY_NEAR_RESPONDER -> "The response was lost between the responder and the capture point.";
            case REPLY -> "A response was lost on its way to the requester.";
            case NEAR_RESPONDER ->
                "The request or its reply was lost between the capture point and the responder, or the responder did not answer.";
            case REQUEST, UNKNOWN, NOTHING -> "";
        };
        if (!sentence.isEmpty()) {
            finding.append(sentence);
        }
        if (loss.isNearRequester() || loss.isNearResponder()) {
            finding.detail("lossSide", loss.isNearRequester() ? "requester" : "responder");
        }
        if (loss == Loss.REPLY_NEAR_REQUESTER && retry.trigger() == Retry.Trigger.TIMEOUT) {
            // The reply may have been that of a QP with the same PSNs.
            finding.ifPairedRightElse(
                    "The requester went back to PSN %d after %s.",
                    retry.first().psn(), Words.duration((double) retry.waited()));
        }
    }

    private void checkRnrWait(Side side, Retry retry, Retry.Nak nak) {
        Cost cost = COST.of(side);
        long waited = retry.first().time() - nak.time();
        long asked = Syndrome.isRnrNak(nak.syndrome()) ? Syndrome.rnrDelayNanos(nak.syndrome()) : 0;
        // The NAK may have been recorded late, by what a sniffer was seen to do and some more.
        boolean tooShort = waited < asked * 0.9 - Vantage.SKEW / 10.0;
        if (tooShort
                && retry.clocked()
                && retry.position() == nak.position()
                && cost.packets == 0
                && side.requests().isUnbrokenSoFar()) {
            side.acrossSides(
                            Rule.RNR_WAIT_TOO_SHORT,
                            retry.first().frame(),
                            "PSN %d is sent again after %s, but the RNR NAK asked for %s.",
                            retry.first().psn(),
                            Words.duration((double) Math.max(0, waited)),
                            Words.duration((double) asked))
                    .evidence(nak.frame());
        }
    }

    private static String describe(Original.Difference difference, Original original, Packet again) {
        return switch (difference) {
            case OPCODE -> again.opcode() + " in place of " + original.packet().opcode();
            case PAYLOAD_LENGTH ->
                again.payloadLength() + " bytes in place of "
                        + original.packet().payloadLength();
            case ADDRESS ->
                "address " + Words.address(again.address()) + " in place of " + Words.address(original.address());
            case REMOTE_KEY ->
                "R_Key " + Words.hex32(again.remoteKey()) + " in place of " + Words.hex32(original.remoteKey());
            case DMA_LENGTH -> "length " + again.dmaLength() + " in place of " + original.dmaLength();
            case OPERANDS -> "other operands";
            case IMMEDIATE_OR_IETH -> "other immediate data or another key to invalidate";
        };
    }
}
