package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Retransmissions;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Says when a requester never heard back, or a message stopped part-way. */
final class SilenceRules extends Subscriber {
    private static final int RETRIES = 3;
    private static final int HIGHEST_RETRY_COUNT = 7;

    /** Hardware retries within microseconds and rides out an outage of milliseconds, so a failure takes longer. */
    private static final long LONGEST_OUTAGE = 100 * Vantage.MILLISECOND;

    /** Longer than the ACK timeouts in common use, up to the 2.1 s of RDMA-CM, so a retry would have shown. */
    private static final long LONGEST_WAIT = 5000 * Vantage.MILLISECOND;

    /** Without retries, the replies to fewer requests may all have been missed by the capture. */
    private static final int REQUESTS_WITHOUT_RETRY = 8;

    private static final String RETRY_EXCEEDED =
            "When its retries run out the requester gets IBV_WC_RETRY_EXC_ERR; everything queued behind it is flushed.";

    /** Present once the listeners were told of a silence. */
    private static final FlowState<Boolean> ANNOUNCED = new FlowState<>(() -> true);

    @Override
    void onRetry(Side side, Retry retry) {

        Requests requests = side.requests();
        Retry first = requests.retransmissions().firstSilent();
        Message request = requests.messages().atOrBefore(retry.position());
        if (first == null || request == null || !retry.wayBackSeen() || spanOf(first, retry) < LONGEST_OUTAGE) {
            return;
        }
        if (retry.silentRetries() >= RETRIES && ANNOUNCED.ifAny(side) == null) {
            ANNOUNCED.of(side);
            side.findings()
                    .announce(Rule.UNANSWERED, request.frame(), "%s", describeRetries(side, request, first, retry))
                    .evidence(retry.first().frame());
        }
        Agreement agreed = side.sequencer().agreement();
        int allowed = agreed == null ? HIGHEST_RETRY_COUNT : agreed.request().getInt(CmField.REQ_RETRY_COUNT);
        if (retry.silentRetries() == Math.max(allowed, RETRIES) + 1 && side.peer() != null) {
            side.raise(
                            Rule.RETRIES_BEYOND_LIMIT,
                            retry.first().frame(),
                            "PSN %d is resent more than %d times with no reply.",
                            retry.first().psn(),
                            allowed)
                    .evidence(request.frame());
        }
    }

    @Override
    void onEnding(Side side, Ending ending) {
        Requests requests = side.sequencer().requests();
        if (requests == null
                || requests.messages().isRefused()
                || requests.messages().newest().opcode().transport() == Transport.UC) {
            return;
        }
        if (!(reportRetries(side, requests, ending)
                || reportUnheardReplies(side, requests, ending)
                || reportWithoutRetries(side, requests, ending))) {
            reportStall(side, requests, ending);
        }
    }

    private boolean reportRetries(Side side, Requests requests, Ending ending) {
        Retransmissions retries = requests.retransmissions();
        Retry first = retries.firstSilent();
        Retry latest = retries.latest();
        Message request = first == null ? null : requests.messages().atOrBefore(first.position());
        if (first == null || latest == null || request == null || latest.silentRetries() < RETRIES) {
            return false;
        }
        long quiet = ending.time() - latest.first().time();
        boolean stopped = quiet > Math.max(LONGEST_OUTAGE, 4 * latest.waited());
        if (stopped && !retries.isRunning()) {
            return false; // It went on with new requests, so it did hear back.
        }
        SilenceCauses causes = new SilenceCauses(side, request, first.position());
        // Hardware may double its timer with each retry.
        long nextWait = latest.waited() * (latest.waited() > 1.5 * first.waited() ? 2 : 1);
        boolean gaveUp = latest.silentRetries() >= HIGHEST_RETRY_COUNT
                && retries.isRunning()
                && quiet > Math.max(LONGEST_OUTAGE, 3 * nextWait / 2);
        boolean wouldShow = (ending.wayBackSeen() || causes.isPeerInCapture()) && !mayHaveStrayed(request, ending);
        boolean tooLong = stopped || spanOf(first, latest) >= LONGEST_OUTAGE || latest.isComplete();
        // No requester tries more often, so replies that took another way would have stopped it.
        boolean triedAll =
                latest.silentRetries() >= HIGHEST_RETRY_COUNT && retries.isRunning() && causes.isNextHopAlive();
        if (!(gaveUp || (tooLong && (wouldShow || triedAll || causes.showsWhereRepliesWent())))) {
            side.noteUnheard();
            return false;
        }
        Draft finding = fail(side, request, first.position(), describeRetries(side, request, first, latest));
        causes.explain(finding.evidence(latest.first().frame()).detail("resends", latest.silentRetries()), ending);
        if (SilenceCauses.isLostEmptyRead(request)) {
            side.raise(
                            Rule.EMPTY_READ_REPEAT_UNANSWERED,
                            latest.first().frame(),
                            "A zero-length READ was answered once, and its repeats never, as Linux rxe 6.12 does.")
                    .evidence(request.responseFrame());
        }
        return true;
    }

    /** Each retry is answered, and yet the requester goes back again. */
    private boolean reportUnheardReplies(Side side, Requests requests, Ending ending) {
        Retransmissions retries = requests.retransmissions();
        Retry latest = retries.latest();
        Message request = latest == null ? null : requests.messages().atOrBefore(latest.position());
        if (latest == null
                || request == null
                || retries.unheardReplies() < RETRIES
                || !retries.isRunning()
                || !ending.basis().isSure()) {
            return false;
        }
        SilenceCauses causes = new SilenceCauses(side, request, latest.position());
        if (!causes.showsWhyRepliesAreDropped()) {
            return false;
        }
        String story = "The replies to " + Phrases.of(request)
                + " pass the capture point, but the requester never takes them: it sent it " + retries.unheardReplies()
                + " more times. " + RETRY_EXCEEDED;
        causes.explainDroppedReplies(fail(side, request, latest.position(), story)
                .evidence(retries.replyFrame())
                .detail("resends", retries.unheardReplies()));
        return true;
    }

    private boolean reportWithoutRetries(Side side, Requests requests, Ending ending) {
        Messages messages = requests.messages();
        if (messages.newest().last() <= messages.acknowledged()) {
            return false;
        }
        List<Message> waiting = IntStream.range(0, messages.size())
                .mapToObj(messages::get)
                .filter(message -> message.outcome() == Message.Outcome.OPEN
                        && message.asksForReply()
                        && message.last() > messages.acknowledged())
                .toList();
        boolean neverHeard = requests.retransmissions().replyFrame() == 0;
        if (waiting.isEmpty()) {
            return false;
        }
        Message oldest = waiting.get(0);
        long waited = ending.time() - oldest.time();
        SilenceCauses causes = new SilenceCauses(side, oldest, oldest.first());
        boolean nobodyThere = neverHeard
                && !ending.roceCameBack()
                && (causes.showsThatNoReplyCanCome()
                        || (causes.isPeerInCapture()
                                && waited >= LONGEST_WAIT
                                && waiting.size() >= REQUESTS_WITHOUT_RETRY));
        Retry silent = requests.retransmissions().firstSilent();
        // One ACK before a DREQ may be all that the capture missed.
        boolean hungUp = causes.disconnect() != null
                && (silent != null || (waiting.size() > 1 && requests.isOrderly() && waited > Vantage.SKEW));
        if (!nobodyThere && !hungUp && !side.tallies().settings().complete) {
            if (!neverHeard) {
                noteWaiting(side, oldest, ending);
            } else if (waited > Vantage.SKEW) {
                side.noteUnheard();
            }
            return false;
        }
        String story = "No reply came to " + Phrases.of(oldest)
                + (waiting.size() == 1 ? "" : " or to the " + Words.count(waiting.size() - 1L, "request") + " after it")
                + (waited == 0 ? "." : " in " + Words.duration((double) waited) + ".");
        causes.explain(fail(side, oldest, oldest.first(), story).detail("resends", 0), ending);
        return true;
    }

    /** The end of a message may be all that a capture misses, so this takes one that seems to miss nothing. */
    private void reportStall(Side side, Requests requests, Ending ending) {
        Message last = requests.messages().newest();
        boolean stopsInRequest =
                !last.ends() && last.isStartKnown() && requests.messages().acknowledged() <= last.last();
        boolean stopsInResponses = last.responseFrame() != 0
                && !last.hasLastResponse()
                && ending.basis().isSure();
        Sighting latest = requests.sightingOf((int) last.last() & Psn.MASK);

        long waited = ending.time()
                - Math.max(
                        latest == null ? last.time() : latest.time(),
                        requests.retransmissions().replyTime());
        boolean wouldShow = requests.isOrderly()
                && !mayHaveStrayed(last, ending)
                && (requests.retransmissions().replyFrame() != 0
                        || (!ending.roceCameBack() && new SilenceCauses(side, last, last.first()).isPeerInCapture()));
        if ((stopsInRequest || stopsInResponses)
                && (side.tallies().settings().complete || (wouldShow && waited >= LONGEST_WAIT))) {
            side.raise(
                            Rule.MESSAGE_STALLED,
                            stopsInRequest ? last.lastFrame() : last.responseFrame(),
                            "%s stops part-way through %s%s, and sends no more of it%s.",
                            stopsInRequest ? side.flow().source() : side.flow().destination(),
                            stopsInRequest ? "" : "its responses to ",
                            Phrases.of(last),
                            waited <= 0 ? "" : " in " + Words.duration((double) waited))
                    .at(
                            stopsInRequest
                                    ? last.lastTime()
                                    : requests.retransmissions().replyTime())
                    .evidence(last.frame());
            side.findings().withdraw(Rule.STILL_WAITING);
            side.giveUp(last.first(), "stalled");
        } else if ((stopsInRequest || stopsInResponses)
                && requests.retransmissions().replyFrame() != 0
                && requests.isUnbrokenSoFar()) {
            noteWaiting(side, last, ending);
        }
    }

    /** Nothing proves that it failed, but the capture went on for long enough to show its reply. */
    private void noteWaiting(Side side, Message request, Ending ending) {
        Retransmissions retries = side.requests().retransmissions();
        Retry latest = retries.latest();
        long waited = ending.time() - Math.max(request.lastTime(), retries.replyTime());
        if (waited > Vantage.SKEW && !side.findings().has(Rule.STILL_WAITING)) {
            Draft finding = side.raise(
                            Rule.STILL_WAITING,
                            request.frame(),
                            "%s has waited %s for %s to complete %s.",
                            side.flow().source(),
                            Words.duration((double) waited),
                            side.flow().destination(),
                            Phrases.of(request))
                    .at(request.time())
                    .detail("resends", latest == null || retries.firstSilent() == null ? 0 : latest.silentRetries())
                    .detail("requester", side.flow().source().toString());
            finding.suspect(Stream.ofNullable(new SilenceCauses(side, request, request.first()).disconnect())
                    .toList());
        }
    }

    private boolean mayHaveStrayed(Message request, Ending ending) {
        return !ending.basis().isSure() && ending.strayReplyFrame() > request.frame();
    }

    private Draft fail(Side side, Message request, long position, String story) {
        side.giveUp(position, "unanswered");
        return side.raise(
                        Rule.UNANSWERED,
                        request.frame(),
                        "%s It went to QP %d of %s.",
                        story,
                        side.flow().destinationQp(),
                        side.flow().destination())
                .at(request.time())
                .detail("requester", side.flow().source().toString());
    }

    private String describeRetries(Side side, Message request, Retry first, Retry latest) {
        long span = spanOf(first, latest);
        String resent = "resent " + latest.silentRetries() + " times"
                + (span == 0 ? "" : " over " + Words.duration((double) span));
        long replyFrame = side.requests().retransmissions().replyFrame();
        return (replyFrame > request.frame()
                        ? "After the " + (isNak(side, replyFrame) ? "NAK" : "reply") + " in frame " + replyFrame
                                + " nothing more came, though " + Phrases.of(request) + " was " + resent + ". "
                        : "No reply came to " + Phrases.of(request) + ", " + resent + ". ")
                + RETRY_EXCEEDED;
    }

    /** A NAK for a PSN that was never sent sets off no retry, and shows only in the responder's findings. */
    private boolean isNak(Side side, long frame) {
        Retry.Nak nak = side.requests().retransmissions().lastNak();
        Side peer = side.peer();
        return (nak != null && nak.frame() == frame)
                || (peer != null && peer.findings().amend(Rule.NAK_SEQUENCE).frame() == frame);
    }

    private static long spanOf(Retry first, Retry latest) {
        return latest.first().time() - first.first().time() + first.waited();
    }
}
