package io.roce4j.analyzer.internal.track;

import static io.roce4j.analyzer.internal.track.Shared.MILLISECOND;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import java.util.ArrayList;
import java.util.List;

/** Follows the PSNs of one flow's requests: which are new, which are missing, and which come a second time. */
final class Requests {
    enum Outcome {
        NEW,
        RESENT,
        COPY,
        /** The packet cannot belong to this life of the QP. */
        NEW_LIFE
    }

    /** No ACK timeout in use is this long, so an answered request that comes again after it starts a new life. */
    private static final long LONGEST_TIMEOUT_NANOS = 20_000_000_000L;

    final Flow flow;
    final SentWindow window;
    final Segmentation segmentation;
    final OperationLog operations;
    final Retries retries;
    final Replies replies;

    /** The lowest position that a new request can have. Only after a READ of unknown span can it have others. */
    long next;

    long firstPosition;

    /** The position of the latest packet that came after missing ones. */
    long lastGapPosition = Long.MIN_VALUE;

    long messagesSent;
    int readsSent;

    /** The PSN that the CM told this side to start at, or -1. */
    int agreedPsn = -1;

    /** The READ depth that the CM allows this side, or -1. */
    int agreedDepth = -1;

    boolean nextIsCertain;

    Requests(Flow flow, Shared shared) {
        this.flow = flow;
        window = new SentWindow(shared);
        segmentation = new Segmentation(flow, shared.settings.mtu);
        operations = new OperationLog(flow, shared);
        retries = new Retries(flow);
        replies = new Replies(this);
    }

    boolean isEmpty() {
        return window.size() == 0;
    }

    long positionOf(int psn) {
        return next + Psn.distance((int) next, psn);
    }

    /** True if nothing was missing, late or resent so far, so that the capture very likely shows all that happened. */
    boolean isOrderly() {
        return lastGapPosition == Long.MIN_VALUE && !retries.any();
    }

    Outcome accept(Headers packet) {
        long position = positionOf(packet.psn);
        if (position == next && nextIsCertain) {
            append(packet, position, true, 0);
            return Outcome.NEW;
        }
        if (isEmpty()) {
            firstPosition = packet.psn;
            append(packet, firstPosition, false, 0);
            CmAgreements.checkFirstRequest(flow, packet);
            return Outcome.NEW;
        }
        SentPacket newest = window.newest();
        if (position >= next && !ReadSpans.resumes(newest, packet, position, flow)) {
            return acceptAhead(packet, position, newest);
        }
        return acceptBehind(packet, position);
    }

    private Outcome acceptAhead(Headers packet, long position, SentPacket newest) {
        long missing = nextIsCertain ? position - next : ReadSpans.missingAfter(newest, position, flow);
        if (!packet.isTrusted() && missing > Mtu.MIN) {
            return Outcome.NEW; // Most likely the PSN itself is what was damaged.
        }
        if (missing > Shared.FAR) {
            return Outcome.NEW_LIFE;
        }
        if (missing > 0) {
            lastGapPosition = position;
            segmentation.interrupt();
        }
        append(packet, position, false, (int) missing);
        return Outcome.NEW;
    }

    private Outcome acceptBehind(Headers packet, long position) {
        int index = window.indexAtOrBefore(position);
        SentPacket known = index < 0 ? null : window.get(index);
        if (known != null && (known.position == position || ReadSpans.resumes(known, packet, position, flow))) {
            return acceptAgain(packet, position, known);
        }
        if (!packet.isTrusted() && next - position > Mtu.MIN) {
            return Outcome.NEW;
        }
        if (known != null && position < known.position + known.span(largestPossibleMtu())) {
            return acceptInsideRead(packet, position, known);
        }
        if (next - position > Shared.FAR + window.newest().span(Mtu.MIN)) {
            return Outcome.NEW_LIFE;
        }
        if (known == null && position >= firstPosition) {
            retries.onResend(packet, position, null, true);
            return Outcome.RESENT;
        }
        return acceptLate(packet, position);
    }

    private Outcome acceptAgain(Headers packet, long position, SentPacket original) {
        Sighting latest = original.latest();
        RecentPackets.Likeness likeness = flow.recent.compare(latest, packet);
        boolean doubtful = likeness == RecentPackets.Likeness.COPY_OR_RESEND
                && original.doubtfulCopies == 0
                && !retries.wouldExplain(original, position);
        if (likeness == RecentPackets.Likeness.COPY || doubtful) {
            original.doubtfulCopies += doubtful ? 1 : 0;
            RecentPackets.reportCopy(flow.sheet(), latest, packet, likeness);
            return Outcome.COPY;
        }
        boolean answered = replies.wasAnswered(original, position);
        boolean longIdle = packet.time - latest.time > LONGEST_TIMEOUT_NANOS
                && packet.time - replies.lastTime > LONGEST_TIMEOUT_NANOS;
        retries.onResend(packet, position, original, answered);
        String difference = original.position == position ? Resends.difference(original, packet) : null;
        if ((difference != null && !retries.isCertain()) || (answered && longIdle)) {
            return Outcome.NEW_LIFE;
        }
        if (difference != null) {
            flow.connection
                    .acrossSides(
                            Rule.RETRANSMISSION_DIFFERS,
                            packet.frame,
                            "PSN %d is sent again with %s.",
                            packet.psn,
                            difference)
                    .evidence(original.frame);
        } else if (Resends.payloadDiffers(original, packet)) {
            if (retries.startsOverAfterPause()) {
                return Outcome.NEW_LIFE;
            }
            flow.sheet()
                    .raise(
                            Rule.RETRANSMISSION_PAYLOAD_DIFFERS,
                            packet.frame,
                            "PSN %d is sent again with other data than in frame %d.",
                            packet.psn,
                            original.frame)
                    .evidence(original.frame);
        }
        original.resent(packet);
        original.resumedAt = position;
        retries.countResend(original, packet);
        return Outcome.RESENT;
    }

    private Outcome acceptInsideRead(Headers packet, long position, SentPacket read) {
        if (read != window.newest() || retries.isRunning() || flow.connection.failed) {
            retries.onResend(packet, position, null, true);
            return retries.isCertain() ? Outcome.RESENT : Outcome.NEW_LIFE;
        }
        if (packet.isTrusted()) {
            flow.sheet()
                    .raise(
                            Rule.READ_PSN_OVERLAP,
                            packet.frame,
                            "%s has PSN %d, but %s takes at least %d PSNs.",
                            packet.opcode(),
                            packet.psn,
                            read.describe(),
                            read.span(largestPossibleMtu()))
                    .evidence(read.frame);
        }
        flow.connection.sidesDisagree = true;
        append(packet, position, false, 0);
        return Outcome.NEW;
    }

    /** A packet that the capture had not shown, from before others that it has. */
    private Outcome acceptLate(Headers packet, long position) {
        int after = window.indexAtOrBefore(position) + 1;
        SentPacket successor = window.get(Math.min(after, window.size() - 1));
        int order = flow.recent.sendOrder(packet, successor);
        long patience = order > 0 ? MILLISECOND : 50 * MILLISECOND;
        boolean overtaken =
                order < 0 || (!retries.wouldExplain(null, position) && packet.time - successor.time < patience);
        if (overtaken) {
            flow.sheet()
                    .raise(
                            Rule.REORDERED,
                            packet.frame,
                            "PSN %d arrives after PSN %d, which overtook it; it was not lost.",
                            packet.psn,
                            successor.psn)
                    .evidence(successor.frame);
            retries.onOvertaken(packet, position);
        } else {
            retries.onFirstSeenAsResend(packet, position, successor.time);
        }
        insertLate(packet, position);
        return overtaken ? Outcome.NEW : Outcome.RESENT;
    }

    private void insertLate(Headers packet, long position) {
        makeRoom();
        int index = window.indexAtOrBefore(position) + 1;
        SentPacket sent = window.insert(index);
        sent.start(packet, position);
        sent.readOrdinal = readsSent;
        lastGapPosition = Math.max(lastGapPosition, position);
        firstPosition = Math.min(firstPosition, position);
        if (index + 1 < window.size()) {
            SentPacket successor = window.get(index + 1);
            int missing = successor.missingBefore;
            successor.missingBefore = ReadSpans.resumes(sent, successor, successor.position, flow)
                    ? 0
                    : (int) Math.min(missing, ReadSpans.missingAfter(sent, successor.position, flow));
            sent.missingBefore = (int) Math.max(0, missing - (successor.position - position));
        }
        for (int i = index; i < window.size(); i++) {
            SentPacket later = window.get(i);
            if (i > index
                    && (later.missingBefore > 0 || later.opcode().position().starts())) {
                break;
            }
            later.joinMessage(i == 0 ? null : window.get(i - 1));
        }
        if (index < window.firstOpen) {
            replies.pass(sent, packet);
        }
    }

    private void append(Headers packet, long position, boolean followsDirectly, int missing) {
        makeRoom();
        SentPacket before = isEmpty() ? null : window.newest();
        SentPacket sent = window.insert(window.size());
        sent.start(packet, position);
        sent.followsDirectly = followsDirectly;
        sent.missingBefore = missing;
        sent.joinMessage(before);
        Opcode opcode = packet.opcode();
        segmentation.check(packet);
        if (followsDirectly && before != null) {
            MessageRules.check(before, sent, flow.sheet());
        }
        messagesSent += opcode.position().ends() ? 1 : 0;
        readsSent += opcode.kind().needsOwnResponse() ? 1 : 0;
        sent.readOrdinal = readsSent;
        next = position + 1;
        nextIsCertain = true;
        if (opcode.kind() == Kind.READ) {
            int largest = largestPossibleMtu();
            next = position + sent.span(largest);
            nextIsCertain = sent.isSound() && (sent.dmaLength <= Mtu.MIN || ownProvenMtu() != 0);
        }
        retries.onNewRequest();
        if (opcode.transport() == Transport.UC) {
            replies.passWithoutReply(sent);
        }
    }

    int ownProvenMtu() {
        int proven = segmentation.provenMtu();
        return proven != 0 ? proven : flow.connection.agreedMtu;
    }

    private int largestPossibleMtu() {
        int proven = ownProvenMtu();
        return proven != 0 ? proven : Mtu.MAX;
    }

    private void makeRoom() {
        SentPacket forgotten = window.makeRoom(replies.any(), retries.any());
        if (forgotten != null && forgotten.owesAFinding()) {
            replies.giveUp(forgotten);
        }
    }

    /** Takes out, for replay in the QP's next life, the packets from the latest gap on. */
    List<Headers> removeSinceLastGap() {
        List<Headers> removed = new ArrayList<>();
        int from = window.indexAtOrBefore(lastGapPosition);
        if (from >= Math.max(1, window.firstOpen)) {
            for (int i = from; i < window.size(); i++) {
                removed.add(window.get(i).copy());
            }
            window.truncate(from);
        }
        return removed;
    }
}
