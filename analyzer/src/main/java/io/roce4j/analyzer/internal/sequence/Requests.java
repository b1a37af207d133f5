package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Follows the PSNs of one flow's requests: which are new, which are late, and which come a second time. */
public final class Requests {
    /** No network holds a packet back for longer, so one that comes later than this was sent again. */
    private static final long LONGEST_OVERTAKING = 50 * Vantage.MILLISECOND;

    private static final int MOST_ENDS_KEPT = 16;

    /** A packet that filled a gap with nothing to show why. What follows it may tell. */
    private record Late(Sighting packet, int flags, long position, int laterPsn, long laterFrame, long laterTime) {}

    private final FlowListener listener;
    private final PathMtu mtu;
    private final Identifications ids;
    private final BooleanSupplier seenTwice;
    private final Messages messages;
    private final Sightings sightings;
    private final Retransmissions retransmissions = new Retransmissions();

    /** The lowest position that a new request can have. Only after a READ of unknown span can it have others. */
    private long next;

    private boolean nextIsCertain;
    private boolean lastWasTrusted;
    private boolean doubled;
    private long first;
    private long lastGap = Messages.NONE;

    /** Up to here, missing requests may have passed for the PSNs of a READ whose MTU had not shown. */
    private long lastGuessedSpan = Messages.NONE;

    // The positions that had left the window when a packet from before them came late.
    private long forgottenFrom;
    private long forgottenTo = Messages.NONE;

    /** The latest responses that ended a READ or atomic from before the first request. */
    private @Nullable ArrayDeque<Packet> endsBeforeFirst;

    private boolean forgotEnds;
    private long messagesSent;
    private long readsSent;
    private long packets;
    private @Nullable Late undecided;
    private @Nullable Sighting overtaken;
    private boolean surelyOvertaken;

    Requests(
            FlowListener listener,
            PathMtu mtu,
            Identifications ids,
            BooleanSupplier seenTwice,
            Allowance allowance,
            Retention retention) {
        this.seenTwice = seenTwice;
        this.listener = listener;
        this.mtu = mtu;
        this.ids = ids;
        messages = new Messages(mtu, listener, allowance, retention);
        sightings = new Sightings(allowance, retention == Retention.LONG ? 256 : 8);
    }

    public Messages messages() {
        return messages;
    }

    PathMtu mtu() {
        return mtu;
    }

    public Retransmissions retransmissions() {
        return retransmissions;
    }

    public long positionOf(int psn) {
        return next + Psn.distance((int) next, psn);
    }

    /** The lowest position seen. */
    public long first() {
        return first;
    }

    public long next() {
        return next;
    }

    /** How many PSNs were seen on requests. */
    public long packets() {
        return packets;
    }

    public long messagesSent() {
        return messagesSent;
    }

    /** Of those, the ones that need their own response. */
    public long readsSent() {
        return readsSent;
    }

    public boolean hasRetried() {
        return retransmissions.latest() != null;
    }

    /** True if nothing was missing, late or resent so far, so that the capture very likely shows all that happened. */
    public boolean isOrderly() {
        return isUnbrokenSoFar() && !hasRetried();
    }

    public boolean isUnbrokenSoFar() {
        return lastGap == Messages.NONE;
    }

    /** Whether every request between two positions was seen, so that the QP was not reset between them. */
    public boolean isUnbroken(long from, long to) {
        return from >= first && lastGap <= from && to < next;
    }

    /** Whether no request after a position can be missing without leaving a gap. */
    public boolean showsAllAfter(long position) {
        return position + 1 >= lastGuessedSpan;
    }

    /** The position from which the capture has every request up to another, as far as is remembered. */
    long unbrokenSince(long position) {
        return position >= next && position >= frontier() ? position : lastGap <= position ? lastGap : Messages.NONE;
    }

    /** The latest sending of a PSN, if that is remembered. */
    public @Nullable Sighting sightingOf(int psn) {
        return sightings.find(psn);
    }

    /** The frame in which a PSN came late without having been lost, or 0. */
    public long overtakenFrame(int psn) {
        return overtaken != null && overtaken.psn() == psn ? overtaken.frame() : 0;
    }

    /** Whether that packet cannot have been a resend. */
    public boolean wasSurelyOvertaken() {
        return surelyOvertaken;
    }

    /** Whether a position lies in a gap between the requests. */
    boolean lacks(long position) {
        if (position >= lastGap) {
            return false;
        }
        Message before = messages.atOrBefore(position);
        return before != null
                && (before.isAnsweredBefore(position)
                        || position >= before.last() + before.span(Math.max(Mtu.MIN, mtu.likely())));
    }

    /** The position after the last that a response to the requests so far can have. */
    long frontier() {
        return nextIsCertain ? next : messages.newest().last() + spanOfNewest();
    }

    private long spanOfNewest() {
        Message read = messages.newest();
        return read.isWhole() ? read.span(Math.max(Mtu.MIN, mtu.ofPeerResponses())) : Vantage.FAR;
    }

    /** As {@link Sequencer#load}. */
    long load(int depth, int packetsToCome) {
        return switch (depth) {
            case 1 -> next + packets + (overtaken == null ? 0 : 1);
            case 2 ->
                retransmissions.replyFrame()
                        + (hasRetried() ? 1 : 0)
                        + messages.size()
                        + messages.passed()
                        + messages.largestAccepted()
                        + sightings.capacity();
            case 3 -> sightings.load(packetsToCome) + messages.loadPlaces();
            default -> messages.load((packetsToCome + 1) / 2);
        };
    }

    void trim() {
        if (endsBeforeFirst != null) {
            messages.allowance.giveBack((endsBeforeFirst.size() - 1L) * Responses.PACKET_BYTES);
            endsBeforeFirst = null;
            forgotEnds = true;
        }
        messages.trim();
        sightings.shrinkTo(next - Math.max(messages.acknowledged(), first - 1));
    }

    Arrival accept(Packet packet) {
        if (packets == 0) {
            first = packet.psn();
            next = first;
        }
        long position = positionOf(packet.psn());
        if (position != next || !nextIsCertain) {
            if (packets > 0 && (position < next || mtu.resumes(messages.newest(), packet, position))) {
                return acceptBehind(packet, position);
            }
            if (packet.isDamaged() && position - next > Mtu.MIN) {
                return Arrival.NEW; // Most likely the PSN itself is what was damaged.
            }
            noteJump(position);
        }
        append(packet, position, position == next && nextIsCertain);
        return Arrival.NEW;
    }

    private void noteJump(long position) {
        if (packets == 0) {
            return;
        }
        Message newest = messages.newest();
        if (nextIsCertain || mtu.missingBetween(newest, position) > 0 || newest.isAnsweredBefore(position - 1)) {
            lastGap = position;
            mtu.requests().interrupt();
        } else if (mtu.likely() == 0 && position > next) {
            lastGuessedSpan = position;
        } else if (newest.isWhole() && mtu.likely() != 0 && position - newest.first() < newest.span(mtu.likely())) {
            listener.onReadSpan(newest, mtu.impliedBy(newest, position), mtu.likely());
        }
    }

    private void append(Packet packet, long position, boolean followsDirectly) {
        decideLate(false);
        Opcode previous = followsDirectly && lastWasTrusted ? messages.newest().opcode() : null;
        long previousFrame = followsDirectly ? messages.newest().lastFrame() : 0;
        if (position - Math.max(messages.acknowledged(), first - 1) > sightings.capacity()) {
            sightings.grow();
        }
        sightings.note(packet);
        if (mtu.requests().isNews(packet)) {
            listener.onSegmentSize(packet, mtu.requests());
            mtu.requests().learn(packet);
        }
        Message message = messages.append(packet, position, followsDirectly);
        next = position + 1;
        nextIsCertain = true;
        lastWasTrusted = packet.isTrusted();
        if (packet.kind() == Kind.READ) {
            next = position + message.span(mtu.largestPossible());
            nextIsCertain = packet.isSound() && (packet.dmaLength() <= Mtu.MIN || mtu.proven() != 0);
        }
        count(packet);
        retransmissions.onNewRequest();
        if (previous != null && !message.goesOnFrom(previous)) {
            listener.onMisfit(packet, message, previous, previousFrame);
        }
        if (packet.opcode().transport() == Transport.UC) {
            messages.acknowledge(position, null);
        }
    }

    private void count(Packet packet) {
        packets++;
        messagesSent += packet.opcode().position().ends() ? 1 : 0;
        readsSent += packet.kind().needsOwnResponse() ? 1 : 0;
    }

    private Arrival acceptBehind(Packet packet, long position) {
        Sighting latest = sightings.find(packet.psn());
        int index = position >= forgottenFrom && position < forgottenTo ? -1 : messages.indexAtOrBefore(position);
        Message known = index < 0 ? null : messages.get(index);
        if (latest != null && isCopy(packet, position, latest, known)) {
            return Arrival.COPY;
        }
        if (packet.isDamaged() && next - position > Mtu.MIN) {
            return Arrival.NEW;
        }
        boolean seen =
                known == null ? position >= first : position <= known.last() || mtu.resumes(known, packet, position);
        boolean resumesAnew = known != null && position > known.last() && !known.isResumedAt(position);
        if (seen && latest == null && !resumesAnew) {
            sightings.grow();
            if (isCopyOfForgotten(packet, position, known)) {
                return Arrival.COPY;
            }
        }
        if (known == null && position >= first) {
            messages.rememberMore();
        }
        if (seen) {
            return acceptAgain(packet, position, index, latest);
        }
        if (known != null && position < known.last() + known.span(mtu.largestPossible())) {
            return acceptInsideRead(packet, position, known);
        }
        return acceptLate(packet, position, index + 1);
    }

    private boolean isCopy(Packet packet, long position, Sighting latest, @Nullable Message known) {
        Sighting.Likeness likeness = latest.compare(packet, ids.provesCopy(packet.ipId()));
        boolean certain = likeness == Sighting.Likeness.COPY;
        if (doubled
                && likeness == Sighting.Likeness.OTHER
                && ids.order(packet.ipId(), latest.ipId()) < 0
                && packet.time() - latest.time() < Vantage.SKEW) {
            return true; // The copy of an original, after its resend.
        }
        doubled |= certain;
        boolean copy = certain
                || (likeness == Sighting.Likeness.COPY_OR_RESEND
                        && !packet.is(Packet.COMPLETE)
                        && !latest.doubted()
                        // Where all packets come twice, so would a resend, and its copy then counts.
                        && (seenTwice.getAsBoolean()
                                || !(retransmissions.wouldExplain(position) || isSkipped(known, position))));
        if (copy) {
            listener.onCopy(packet, latest, certain);
            sightings.noteCopy(packet, certain);
        }
        return copy;
    }

    /** As {@link #isCopy}, where later packets have taken the place of the first sighting. */
    private boolean isCopyOfForgotten(Packet packet, long position, @Nullable Message known) {
        Sighting newest = sightings.find((int) messages.newest().last() & Psn.MASK);
        if (newest == null || packet.time() - newest.time() >= Vantage.SKEW) {
            return false;
        }
        // It was sent before packets that are already here, or is seen at another place than they were.
        if (ids.order(packet.ipId(), newest.ipId()) < 0 || newest.place() != packet.place()) {
            return true;
        }
        return seenTwice.getAsBoolean()
                && !ids.tells(packet.ipId())
                && !packet.is(Packet.COMPLETE)
                && !hasRetried()
                && !retransmissions.wouldExplain(position)
                && !isSkipped(known, position);
    }

    /** Whether later responses have passed a READ or atomic that lacks its own at a position. */
    private boolean isSkipped(@Nullable Message message, long position) {
        return message != null
                && message.kind().needsOwnResponse()
                && messages.acknowledged() > position
                && !message.hasResponseAt(position);
    }

    private Arrival acceptAgain(Packet packet, long position, int index, @Nullable Sighting latest) {
        decideLate(undecided != null && position > undecided.position());
        Message known = index < 0 ? null : messages.get(index);
        boolean answered = (known != null && known.kind().needsOwnResponse())
                ? known.hasResponseAt(position)
                : position <= messages.acknowledged();
        Original original = known != null && latest != null && position <= known.last() ? known.original(latest) : null;
        boolean differs = original != null && original.differenceTo(packet) != null;
        Sighting sighting = Sighting.of(packet);
        Retry retry = retransmissions.continued(sighting, position);
        boolean begins = retry == null;
        if (retry == null) {
            Sighting sent = known == null || (latest != null && known.kind() != Kind.READ)
                    ? latest
                    : sightings.find(known.latestPsn());
            long sentTime = sent != null ? sent.time() : (known != null ? known : messages.get(0)).time();
            retry = retransmissions.begin(
                    sighting,
                    position,
                    sent,
                    sentTime,
                    earlier(index, position),
                    answered,
                    isSkipped(known, position) || isOverrun(known, position),
                    mayBeReset(position),
                    packet.flags() | Packet.GOES_BACK);
        }
        if (differs && !retry.certain()) {
            return restart(packet, position);
        }
        if (begins) {
            listener.onRetry(retry);
        }
        listener.onResend(packet, retry, original);
        if (known != null) {
            // A resend that comes right after its reply may have crossed it.
            boolean replyLost =
                    answered && (retry.sinceAnswer() > Vantage.SKEW || retry.trigger() == Retry.Trigger.IMPLIED_NAK);
            messages.noteResend(index, position, replyLost);
        }
        sightings.note(packet);
        return Arrival.RESENT;
    }

    private Retry.Earlier earlier(int index, long position) {
        if (index >= 0
                && messages.get(index).kind() == Kind.READ
                && position > messages.get(index).first()) {
            return Retry.Earlier.PARTLY_READ;
        }
        return index < 0
                        || (messages.asksForReplyFrom(index)
                                && messages.get(index).ends())
                ? Retry.Earlier.SEEN
                : Retry.Earlier.WITHOUT_ACK_REQUEST;
    }

    /** Whether a READ is asked for again though its responses have gone on, and did not come so late that a timer ran out. */
    private boolean isOverrun(@Nullable Message read, long position) {
        return read != null
                && read.kind() == Kind.READ
                && messages.acknowledged() > position
                && (position > read.first() || read.replyTime() - read.time() < Retry.SHORTEST_TIMEOUT);
    }

    private boolean mayBeReset(long position) {
        return position <= first || messages.isRefused();
    }

    private Arrival restart(Packet packet, long position) {
        listener.onRestart(packet);
        messages.retireAll();
        messages.forgetReplies();
        first = position;
        lastGap = position;
        forgottenTo = Messages.NONE;
        mtu.requests().interrupt();
        append(packet, position, false);
        return Arrival.NEW;
    }

    private Arrival acceptInsideRead(Packet packet, long position, Message read) {
        if (read != messages.newest() || retransmissions.isRunning() || messages.isRefused()) {
            resendOfUnseen(Sighting.of(packet), position, read.time(), packet.flags() | Packet.GOES_BACK);
            listener.onResend(packet, Objects.requireNonNull(retransmissions.latest()), null);
            return Arrival.RESENT;
        }
        listener.onOverlap(packet, read, read.span(mtu.largestPossible()));
        append(packet, position, false);
        return Arrival.NEW;
    }

    /** A packet that the capture had not shown, from before the message at an index. */
    private Arrival acceptLate(Packet packet, long position, int index) {
        decideLate(false);
        Message after = messages.get(Math.min(index, messages.size() - 1));
        Late late = new Late(Sighting.of(packet), packet.flags(), position, after.psn(), after.frame(), after.time());
        int order = sendOrder(packet, index);
        boolean resent = order > 0
                || (order == 0
                        && (retransmissions.wouldExplain(position)
                                || (position < first && isAnsweredRead(packet.opcode(), position))
                                || packet.time() - after.time() > LONGEST_OVERTAKING));
        if (resent) {
            resendOfUnseen(late.packet(), position, after.time(), packet.flags() | Packet.GOES_BACK);
            listener.onResend(packet, Objects.requireNonNull(retransmissions.latest()), null);
        } else if (order < 0) {
            tellOvertaken(late, true);
        } else {
            undecided = late;
        }
        sightings.note(packet);
        long keptFrom = messages.insert(packet, position);
        if (position < first && keptFrom > first) {
            forgottenFrom = first;
            forgottenTo = Math.max(forgottenTo, Math.min(keptFrom, next));
        }
        if (packet.kind().needsOwnResponse()) {
            int inserted = messages.indexAtOrBefore(position);
            findEnd(messages.get(inserted));
            if (resent && packet.kind() == Kind.READ) {
                messages.noteResend(inserted, position, false);
            }
        }
        count(packet);
        lastGap = Math.max(lastGap, position);
        first = Math.min(first, position);
        return resent ? Arrival.RESENT : Arrival.NEW;
    }

    /**
     * Negative if the Identifications show that a late packet was sent only once, positive if they show a resend, else
     * 0. A resend leaves after the packets that it follows, and its original took an Identification between its
     * neighbours'.
     */
    private int sendOrder(Packet late, int index) {
        Sighting after =
                index < messages.size() ? sightings.find(messages.get(index).psn()) : null;
        Sighting before =
                index > 0 ? sightings.find((int) messages.get(index - 1).last() & Psn.MASK) : null;
        if (after == null) {
            return 0;
        }
        int order = ids.order(late.ipId(), after.ipId());
        return order > 0 && before != null && ids.order(after.ipId(), before.ipId()) == 1 ? -1 : order;
    }

    /** A response to an earlier packet may be recorded in the midst of a retry, and says nothing of the late one. */
    void hearResponse(long position) {
        if (undecided != null && position >= undecided.position()) {
            decideLate(false);
        }
    }

    /** Its request may yet be recorded. Waiting for that would hold up every capture that starts in mid-stream. */
    void hearBeforeFirst(Packet response) {
        if (response.kind() != Kind.ACKNOWLEDGE && response.opcode().position().ends()) {
            endsBeforeFirst = endsBeforeFirst != null ? endsBeforeFirst : new ArrayDeque<>(2);
            endsBeforeFirst.add(response.copy());
            if (endsBeforeFirst.size() > MOST_ENDS_KEPT
                    || (endsBeforeFirst.size() > 1 && !messages.allowance.drawIfPlenty(Responses.PACKET_BYTES))) {
                endsBeforeFirst.remove();
            }
        }
    }

    private void findEnd(Message late) {
        if (forgotEnds && late.first() < first) {
            messages.allowance.note(Budget.Loss.HISTORY);
        }
        for (Packet response : endsBeforeFirst == null ? List.<Packet>of() : endsBeforeFirst) {
            if (Math.abs(late.time() - response.time()) <= Vantage.SKEW) {
                late.noteEarlyEnd(response, positionOf(response.psn()));
            }
        }
    }

    /** Settles the late packet that is waiting: it began a retry if the requests after it come again too. */
    void decideLate(boolean beganRetry) {
        Late late = undecided;
        if (late != null) {
            undecided = null;
            if (beganRetry) {
                resendOfUnseen(late.packet(), late.position(), late.laterTime(), late.flags() & ~Packet.GOES_BACK);
            } else {
                tellOvertaken(late, false);
            }
        }
    }

    private void tellOvertaken(Late late, boolean certain) {
        overtaken = late.packet();
        surelyOvertaken = certain;
        listener.onOvertaken(late.packet(), late.laterPsn(), late.laterFrame(), certain);
    }

    private void resendOfUnseen(Sighting packet, long position, long sentTime, int flags) {
        if (retransmissions.continued(packet, position) == null) {
            Retry.Earlier earlier =
                    position < Math.max(first, forgottenFrom) ? Retry.Earlier.BEFORE_CAPTURE : Retry.Earlier.MISSING;
            boolean skipped = isAnsweredRead(packet.opcode(), position);
            listener.onRetry(retransmissions.begin(
                    packet, position, null, sentTime, earlier, false, skipped, mayBeReset(position), flags));
        }
    }

    private boolean isAnsweredRead(Opcode request, long position) {
        return request.kind() == Kind.READ && messages.acknowledged() > position;
    }
}
