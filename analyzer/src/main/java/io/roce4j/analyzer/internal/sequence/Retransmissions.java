package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import org.jspecify.annotations.Nullable;

/** Groups a flow's resent requests into retries, and keeps what may have set each off. */
public final class Retransmissions {
    /** Packets of one retry follow each other more closely than this. */
    private static final long LONGEST_PAUSE = 50 * Vantage.MILLISECOND;

    private @Nullable Retry current;
    private @Nullable Retry firstSilent;
    private Retry.@Nullable Nak pending;
    private Retry.@Nullable Nak lastNak;
    private int skew;
    private boolean running;
    private int unheardReplies;
    private boolean wentOn;
    private long lastResent;
    private long lastResentBefore;
    private long lastResendTime;
    private long replyFrame;
    private long replyTime;

    Retransmissions() {}

    /** The latest retry, or null if there was none. */
    public @Nullable Retry latest() {
        return current;
    }

    /** The first of the retries that no reply has followed, if any. */
    public @Nullable Retry firstSilent() {
        return firstSilent;
    }

    /** The latest NAK that asked for a retry. */
    public Retry.@Nullable Nak lastNak() {
        return lastNak;
    }

    /** Of the latest response, or 0. */
    public long replyFrame() {
        return replyFrame;
    }

    public long replyTime() {
        return replyTime;
    }

    /** How often in a row it went back to one PSN that the capture shows to be answered. */
    public int unheardReplies() {
        return unheardReplies;
    }

    /** No new request has come since the latest retry. */
    public boolean isRunning() {
        return running;
    }

    /** Whether something has happened that would make the requester send a position again at once. */
    boolean wouldExplain(long position) {
        return (pending != null && position <= pending.position()) || (running && position > lastResent);
    }

    /** A response was recorded this long before its request. */
    void noteSkew(long nanos) {
        skew = (int) Math.max(skew, nanos);
    }

    void onNewRequest() {
        running = false;
    }

    void onResponse(Packet response) {
        replyFrame = response.frame();
        replyTime = response.time();
        if (firstSilent != null) {
            firstSilent = null;
        }
    }

    void onNak(Packet nak, long position) {
        // Linux rxe follows an RNR NAK with a sequence NAK for the same PSN.
        boolean notReady = Syndrome.isRnrNak(nak.syndrome())
                || (lastNak != null && lastNak.notReady() && lastNak.position() == position);
        lastNak = new Retry.Nak(nak.frame(), nak.time(), position, nak.syndrome(), notReady);
        pending = lastNak;
    }

    /** Everything sent has been acknowledged, so no NAK is left to act on. */
    void onAllAcknowledged() {
        if (pending != null) {
            pending = null;
        }
    }

    /** Returns the retry that a resend continues, or null if it begins one. */
    @Nullable
    Retry continued(Sighting packet, long position) {
        boolean continues = running
                && position > lastResent
                && (pending == null || position != pending.position())
                && packet.time() - lastResendTime < LONGEST_PAUSE;
        wentOn |= !running;
        running = true;
        lastResentBefore = lastResent;
        lastResent = position;
        lastResendTime = packet.time();
        return continues ? current : null;
    }

    /** Whether the retry before this one went past a packet without showing it. */
    private boolean missedLastRound(Retry.Earlier earlier, @Nullable Sighting original, long position) {
        return earlier == Retry.Earlier.SEEN
                && original != null
                && current != null
                && original.opcode().kind() != Kind.READ
                && original.frame() < current.first().frame()
                && position >= current.position() - 1
                && position < lastResentBefore;
    }

    /**
     * Begins a retry.
     *
     * @param skipped a later response has passed this request, whose own the requester lacks
     * @param mayBeReset nothing but the lack of replies speaks against a QP that starts over
     */
    Retry begin(
            Sighting packet,
            long position,
            @Nullable Sighting original,
            long sentTime,
            Retry.Earlier earlier,
            boolean answered,
            boolean skipped,
            boolean mayBeReset,
            int flags) {
        Retry.Nak nak = pending;
        pending = null;
        Retry.Trigger trigger;
        if (nak != null) {
            trigger = nak.notReady() ? Retry.Trigger.RNR : Retry.Trigger.NAK;
        } else {
            boolean prompt = packet.time() - replyTime < 10 * Vantage.MILLISECOND;
            trigger = skipped && prompt ? Retry.Trigger.IMPLIED_NAK : Retry.Trigger.TIMEOUT;
        }
        unheardReplies = !answered || nak != null
                ? 0
                : current != null && current.position() == position ? unheardReplies + 1 : 1;
        if (firstSilent != null && current != null && position > lastResentBefore && wentOn) {
            firstSilent = null; // It got past all that it had resent, so it did hear back.
        }
        wentOn = false;
        int silentBefore = firstSilent == null || current == null ? 0 : current.silentRetries();
        // Selective repeat resends several packets, one at a time, in one round.
        boolean sameRound = firstSilent != null && position > firstSilent.position();
        current = new Retry(
                trigger,
                packet,
                position,
                Math.max(0, packet.time() - sentTime),
                original,
                missedLastRound(earlier, original, position) ? Retry.Earlier.MISSING : earlier,
                nak,
                // A reply that came within the skew before it is its own.
                answered && (skipped || packet.time() - replyTime >= 2L * skew || skew == 0)
                        ? Math.max(0, packet.time() - replyTime)
                        : -1,
                !mayBeReset && replyFrame != 0 && silentBefore < 3 && (nak != null || !answered),
                silentBefore + (sameRound ? 0 : 1),
                flags);
        firstSilent = firstSilent == null ? current : firstSilent;
        return current;
    }
}
