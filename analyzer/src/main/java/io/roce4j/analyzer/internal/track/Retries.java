package io.roce4j.analyzer.internal.track;

import static io.roce4j.analyzer.internal.track.Shared.MILLISECOND;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.track.Retry.Side;
import io.roce4j.analyzer.internal.track.Retry.Trigger;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The times that a requester went back: what set each off, where the loss was, and what it cost. Going back may also be
 * a QP that was reset to the same PSN, so a retry that could be either is held until the next reply decides it.
 */
final class Retries {
    private static final int MOST_HELD = 1024;
    private static final int HIGHEST_RETRY_COUNT = 7;
    private static final long NONE = Long.MIN_VALUE;

    private final Flow flow;
    private final List<Headers> held = new ArrayList<>();
    private @Nullable Retry current;
    private boolean undecided;
    private boolean running;
    private long lastResentPosition;
    private long lastResendTime;

    private @Nullable Trigger pendingTrigger;
    private long nakPosition = NONE;
    private long nakFrame;
    private long nakTime;
    private long rnrDelay;
    private long overtakenPosition = NONE;
    private long overtakenFrame;

    long resentPackets;
    long lossResends;
    long lossBytes;
    long lossNanos;

    /** The request that was resent most often since the last reply, once that is three times or more. */
    @Nullable
    Silence silence;

    Retries(Flow flow) {
        this.flow = flow;
    }

    boolean any() {
        return current != null;
    }

    /** No retry is under way or to be expected. */
    boolean isCalm() {
        return !running && !undecided && pendingTrigger == null && silence == null;
    }

    boolean isRunning() {
        return running;
    }

    /** The present retry cannot be the start of a new life of the QP. */
    boolean isCertain() {
        return current != null && current.certain();
    }

    /** The present retry is from the flow's very first PSN, and nobody asked for it. */
    boolean startsOver() {
        return current != null && current.position() <= flow.requests.firstPosition && current.nakFrame() == 0;
    }

    boolean startsOverAfterPause() {
        return undecided && startsOver() && current != null && current.waited() >= 100 * MILLISECOND;
    }

    boolean isUndecided() {
        return undecided;
    }

    /** Whether something has happened that would make the requester send this position again at once. */
    boolean wouldExplain(@Nullable SentPacket original, long position) {
        return pendingTrigger != null
                || (running && position > lastResentPosition)
                || (original != null
                        && original.kind().needsOwnResponse()
                        && flow.requests.replies.highest > position
                        && !flow.requests.replies.wasAnswered(original, position));
    }

    void onNak(Headers nak, long position, boolean notReady) {
        pendingTrigger = notReady ? Trigger.RNR : Trigger.NAK;
        nakPosition = position;
        nakFrame = nak.frame;
        nakTime = nak.time;
        rnrDelay = Syndrome.isRnrNak(nak.syndrome()) ? Syndrome.rnrDelayNanos(nak.syndrome()) : 0;
    }

    /** A reply has passed a position. */
    void onProgress(long position) {
        if (pendingTrigger != null
                && position >= nakPosition
                && flow.requests.replies.highest >= flow.requests.next - 1) {
            pendingTrigger = null;
        }
    }

    void onNewRequest() {
        if (running) {
            decide();
            running = false;
        }
    }

    void onOvertaken(Headers packet, long position) {
        overtakenPosition = position;
        overtakenFrame = packet.frame;
        if (pendingTrigger == Trigger.NAK && nakPosition == position) {
            blameReordering(flow.sheet().amend(Rule.NAK_SEQUENCE), position);
        }
    }

    /** Adds the cause to a finding about a position, if that packet was only late. */
    void blameReordering(Draft finding, long position) {
        if (position == overtakenPosition && !finding.hasCause()) {
            finding.cause(
                            Cause.REORDERING,
                            "That packet was not lost: it arrived late, in frame " + overtakenFrame + ".")
                    .evidence(overtakenFrame);
        }
    }

    /** A resend of a packet whose original the capture lacks. */
    void onFirstSeenAsResend(Headers packet, long position, long originalTime) {
        track(packet, position, position, null, originalTime, false);
    }

    void onResend(Headers packet, long position, @Nullable SentPacket original, boolean answered) {
        long sentTime = original == null ? flow.requests.replies.lastTime : original.latest().time;
        track(packet, position, original == null ? position : original.position, original, sentTime, answered);
    }

    private void track(
            Headers packet,
            long position,
            long packetStart,
            @Nullable SentPacket original,
            long sentTime,
            boolean answered) {
        boolean continues = running
                && packetStart > lastResentPosition
                && (pendingTrigger == null || position > nakPosition)
                && packet.time - lastResendTime < 50 * MILLISECOND;
        if (!continues) {
            decide();
            begin(packet, position, original, Math.max(0, packet.time - sentTime), answered);
        }
        lastResentPosition = packetStart;
        lastResendTime = packet.time;
        if (undecided) {
            held.add(packet.copy());
        } else {
            charge(packet);
        }
        if (held.size() >= MOST_HELD) {
            decide();
        }
    }

    private void begin(Headers packet, long position, @Nullable SentPacket original, long waited, boolean answered) {
        Replies replies = flow.requests.replies;
        Trigger trigger = pendingTrigger;
        boolean asked = trigger != null;
        if (trigger == null) {
            boolean skipped = original != null && original.kind().needsOwnResponse() && replies.highest > position;
            trigger = skipped && packet.time - replies.lastTime < 10 * MILLISECOND
                    ? Trigger.IMPLIED_NAK
                    : Trigger.TIMEOUT;
        }
        boolean certain = position > flow.requests.firstPosition
                && !flow.connection.failed
                && silence == null
                && replies.any()
                && (asked || !answered);
        current = new Retry(
                trigger,
                packet.frame,
                packet.psn,
                position,
                waited,
                original == null ? 0 : original.latest().frame,
                asked ? nakFrame : 0,
                sideOf(asked, original, answered),
                certain);
        pendingTrigger = null;
        running = true;
        undecided = true;
        boolean nothingElseDue = position == nakPosition && lossResends == 0 && overtakenPosition == NONE;
        if (trigger == Trigger.RNR && nothingElseDue && packet.time - nakTime < rnrDelay * 0.9 - MILLISECOND / 100.0) {
            flow.sheet()
                    .raise(
                            Rule.RNR_WAIT_TOO_SHORT,
                            packet.frame,
                            "PSN %d is sent again after %s, but the RNR NAK asked for %s.",
                            packet.psn,
                            Words.duration((double) (packet.time - nakTime)),
                            Words.duration((double) rnrDelay))
                    .evidence(nakFrame);
        }
        if (certain) {
            decide();
        }
    }

    private Side sideOf(boolean asked, @Nullable SentPacket original, boolean answered) {
        if (original == null && !answered) {
            return Side.REQUEST_NEVER_CAME;
        }
        if (!flow.route.back.isInCapture() || (original == null && flow.peer == null)) {
            return Side.UNKNOWN;
        }
        return answered && !asked ? Side.REPLY_WENT_NO_FURTHER : Side.RESPONDER;
    }

    /** Settles that what is held was a retry after all. */
    void decide() {
        Retry retry = current;
        if (!undecided || retry == null) {
            return;
        }
        undecided = false;
        held.forEach(this::charge);
        held.clear();
        if (retry.trigger() != Trigger.RNR) {
            lossNanos += retry.waited();
            retry.report(flow);
        }
    }

    /** Settles that what is held starts a new life, and gives it up for replay there. */
    List<Headers> takeHeld() {
        List<Headers> taken = List.copyOf(held);
        held.clear();
        undecided = false;
        return taken;
    }

    /** As {@link #takeHeld}, if the packet that shows the new life is the last of them; it is left out itself. */
    List<Headers> takeHeldBefore(Headers packet) {
        if (held.isEmpty() || held.get(held.size() - 1).frame != packet.frame) {
            return List.of();
        }
        held.remove(held.size() - 1);
        return takeHeld();
    }

    private void charge(Headers packet) {
        resentPackets++;
        if (current != null && current.trigger() != Trigger.RNR) {
            lossResends++;
            lossBytes += packet.kind() == Kind.READ ? packet.dmaLength : Math.max(0, packet.payloadLength);
        }
    }

    /** Counts a faithful resend towards the rules about giving up. */
    void countResend(SentPacket original, Headers packet) {
        long lastReply = flow.requests.replies.lastFrame;
        if (original.silentResends == 0 || original.silentSinceFrame != lastReply) {
            original.silentResends = original.resends == 1 && lastReply < original.frame ? original.doubtfulCopies : 0;
            original.silentSinceFrame = lastReply;
        }
        int resends = ++original.silentResends;
        if (resends >= Silence.RESENDS && (silence == null || resends > silence.resends())) {
            boolean first = silence == null;
            silence = new Silence(original.position, resends, packet.frame, packet.time - original.time);
            if (first) {
                silence.announce(flow);
            }
        }
        int allowed = flow.connection.agreedRetries >= 0 ? flow.connection.agreedRetries : HIGHEST_RETRY_COUNT;
        if (resends == allowed + 1
                && flow.peer != null
                && resends > Silence.RESENDS
                && silence != null
                && original.position == silence.position()) {
            flow.sheet()
                    .raise(
                            Rule.RETRIES_BEYOND_LIMIT,
                            packet.frame,
                            "PSN %d is resent more than %d times with no reply.",
                            packet.psn,
                            allowed)
                    .evidence(original.frame);
        }
    }
}
