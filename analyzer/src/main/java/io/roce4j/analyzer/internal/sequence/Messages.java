package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/** Builds a flow's messages from its request packets in any order, applies the responses, and retires them. */
public final class Messages extends Window {
    static final long NONE = Long.MIN_VALUE;

    /** A message that still lacks something stays until this many after it are answered, as what it lacks may come. */
    private static final int PATIENCE = 64;

    /** While no reply has been seen, there may never be one. */
    private static final int MOST_WITHOUT_REPLIES = 2048;

    /** What is kept of the answered ones when memory is short: more where something is lacking. */
    private static final int FEWEST = 2;

    private static final int FEWEST_LACKING = 8;

    /** After this long, a NIC that had missed the replies would have resent the burst. */
    private static final long BETWEEN_BURSTS = 10 * Vantage.MILLISECOND;

    private final boolean forgetsBursts;
    private final PathMtu mtu;
    private final FlowListener listener;

    /** The index of the first message that no response has passed. */
    private int firstOpen;

    /** Answered messages matter only if they are resent, and many connections with long memories outgrow the cache. */
    private int answeredKept;

    private long acknowledged = NONE;
    private long refusedAt = Long.MAX_VALUE;
    private long askedFor = NONE;
    private long timedFrom = NONE;
    private long repliesMissedBefore = NONE;
    private long passed;
    private long refusalFrame;
    private int refusal;
    private int largestAccepted;
    private int kindsAccepted;
    private boolean forgotOpen;

    Messages(PathMtu mtu, FlowListener listener, Allowance allowance, Retention retention) {
        super(allowance);
        this.mtu = mtu;
        this.listener = listener;
        forgetsBursts = retention == Retention.SHORTEST;
        answeredKept = retention == Retention.LONG ? PATIENCE : FEWEST;
    }

    public @Nullable Message atOrBefore(long position) {
        int index = indexAtOrBefore(position);
        return index < 0 ? null : get(index);
    }

    /** The highest position that the responder is known to have got. */
    public long acknowledged() {
        return acknowledged;
    }

    /** How many messages the responses have passed. */
    public long passed() {
        return passed;
    }

    /** The largest payload of a packet in those messages. */
    public int largestAccepted() {
        return largestAccepted;
    }

    public boolean hasAccepted(Kind kind) {
        return (kindsAccepted >> kind.ordinal() & 1) != 0;
    }

    /** Of the fatal NAK, or 0. */
    public long refusalFrame() {
        return isRefused() ? refusalFrame : 0;
    }

    /** Whether a fatal NAK has ended the connection. */
    public boolean isRefused() {
        return refusedAt != Long.MAX_VALUE;
    }

    /** Whether a message from an index on has asked for a reply. */
    boolean asksForReplyFrom(int index) {
        int asking = index;
        while (asking < size() && !get(asking).asksForReply()) {
            asking++;
        }
        return asking < size();
    }

    /** Adds a packet after all others, and returns its message. */
    Message append(Packet packet, long position, boolean followsDirectly) {
        if (followsDirectly && newest().isContinuedBy(packet.opcode())) {
            newest().extend(packet, position);
            return newest();
        }
        if (isDoneWithBurst() && packet.time() - newest().time() > BETWEEN_BURSTS) {
            forgetBurst();
        }
        makeRoom();
        Message message = open(size());
        message.start(packet, position, followsDirectly);
        return message;
    }

    /** Adds a packet that fills a gap. Returns where the others start, since the oldest may have had to make room. */
    long insert(Packet packet, long position) {
        makeRoom();
        long keptFrom = size() == 0 ? Long.MAX_VALUE : get(0).first();
        int index = indexAtOrBefore(position) + 1;
        open(index).start(packet, position, false);
        if (index + 1 < size() && isResumedPart(get(index + 1), get(index))) {
            remove(index + 1);
        }
        joinIfAdjacent(index);
        joinIfAdjacent(index - 1);
        firstOpen = Math.min(firstOpen, Math.max(0, index - 1));
        passUpTo(acknowledged, null);
        return keptFrom;
    }

    private boolean isResumedPart(Message part, Message read) {
        return part.kind() == Kind.READ
                && read.kind() == Kind.READ
                && mtu.resumes(read, part.first(), part.address(), part.remoteKey(), part.dmaLength());
    }

    private void joinIfAdjacent(int index) {
        if (index >= 0 && index + 1 < size()) {
            Message later = get(index + 1);
            if (later.first() == get(index).last() + 1 && get(index).isContinuedBy(later)) {
                later.absorbEarlier(get(index));
                remove(index);
            }
        }
    }

    /** Notes that a message was sent again, so that it is timed up to the reply that its requester did get. */
    void noteResend(int index, long position, boolean replyLost) {
        get(index).noteResend(position, replyLost);
        firstOpen = replyLost ? Math.min(firstOpen, index) : firstOpen;
    }

    /** A resend came from before the window, so the next one should find its message. */
    void rememberMore() {
        answeredKept = Math.min(PATIENCE, 4 * answeredKept);
    }

    /** The requests before a position may have had their reply in a hole of the capture, so a later one does not time them. */
    void timeFrom(long position) {
        timedFrom = position;
    }

    /** Applies a response that shows the responder to have got everything up to a position. */
    void acknowledge(long position, @Nullable Packet response) {
        if (forgotOpen) {
            allowance.note(Budget.Loss.RESULTS);
        }
        acknowledged = Math.max(acknowledged, position);
        passUpTo(position, response);
    }

    private void passUpTo(long position, @Nullable Packet response) {
        for (; firstOpen < size(); firstOpen++) {
            Message message = get(firstOpen);
            if (message.last() > position || (!message.ends() && firstOpen == size() - 1)) {
                return;
            }
            if (message.ends()) {
                if (response != null && !message.kind().needsOwnResponse()) {
                    message.complete(response, message.last() >= timedFrom);
                }
                if (message.pass()) {
                    passed++;
                    largestAccepted = Math.max(largestAccepted, message.largestPayload());
                    kindsAccepted |= 1 << message.kind().ordinal();
                    if (message.execute()) {
                        listener.onExecuted(message);
                    }
                }
            }
        }
    }

    /** Applies a NAK, which acknowledges all before it. */
    void nak(Packet nak, long position, @Nullable Message request) {
        if (!Syndrome.isFatalNak(nak.syndrome())) {
            askedFor = position;
        } else if (!isRefused()) {
            refusedAt = position;
            refusalFrame = nak.frame();
            refusal = nak.syndrome();
            if (request != null) {
                request.refuse(nak.syndrome());
            }
        }
        acknowledge(position - 1, nak);
    }

    /** Undoes what the responses of a wrongly chosen peer did to the messages that are still here. */
    void forgetReplies() {
        for (int i = 0; i < size(); i++) {
            passed -= get(i).isPassed() ? 1 : 0;
            get(i).forgetReplies();
        }
        firstOpen = 0;
        acknowledged = NONE;
        askedFor = NONE;
        repliesMissedBefore = NONE;
        refusedAt = Long.MAX_VALUE;
    }

    /** The responses before a position came while they were taken to answer another flow, and are gone. */
    void noteRepliesMissedBefore(long position) {
        repliesMissedBefore = position;
    }

    /** Tells of the gaps that retiring all would show, and changes nothing. */
    public void tellGaps() {
        for (int i = 0; i < size(); i++) {
            Message message = get(i);
            Message next = i + 1 < size() ? get(i + 1) : null;
            if (next != null && !next.followsDirectly()) {
                tellGap(message, next);
            }
            if (message.outcome() == Message.Outcome.OPEN
                    && message.kind().needsOwnResponse()
                    && lacksOnlyResponses(message)) {
                tellResponsesMissing(message);
            }
        }
    }

    void retireAll() {
        while (size() > 0) {
            retireOldest();
        }
    }

    /** Retires the answered messages but the last few, and gives back their memory. */
    void trim() {
        while (firstOpen > FEWEST && (firstOpen > FEWEST_LACKING || !oldestLacksSomething())) {
            retireOldest();
        }
        shrink();
    }

    /** Brings into the cache the messages that so many new ones, or their responses, will touch. */
    long load(int toCome) {
        int leaving = isDoneWithBurst() ? size() - answeredKept : toCome - room();
        // Whether one may leave depends on the one after it.
        return newest().load() + load(0, leaving > 0 ? leaving + 1 : 0) + load(firstOpen, firstOpen + toCome);
    }

    private boolean isDoneWithBurst() {
        return forgetsBursts && firstOpen == size() && size() > answeredKept;
    }

    private void forgetBurst() {
        while (isDoneWithBurst() && !oldestLacksSomething()) {
            retireOldest();
            releaseRemoved();
        }
    }

    private void makeRoom() {
        if (isFull() && (size() == 1 ? !grow(true) : !keepsOldest())) {
            forgotOpen |= firstOpen == 0 && get(0).outcome() == Message.Outcome.OPEN;
            retireOldest();
        }
    }

    private boolean keepsOldest() {
        if (firstOpen == 0) {
            return acknowledged != NONE ? grow(true) : size() < MOST_WITHOUT_REPLIES && grow(size() < PATIENCE);
        }
        boolean lacksSomething = oldestLacksSomething();
        return firstOpen < (lacksSomething ? PATIENCE : answeredKept)
                && grow(lacksSomething && firstOpen < FEWEST_LACKING);
    }

    private boolean oldestLacksSomething() {
        Message oldest = get(0);
        return oldest.outcome() == Message.Outcome.OPEN
                || !oldest.isStartKnown()
                || mtu.missingBetween(oldest, get(1).first()) > 0
                || oldest.isAnsweredBefore(get(1).first() - 1);
    }

    private void retireOldest() {
        Message oldest = get(0);
        Message next = size() > 1 ? get(1) : null;
        removeOldest();
        firstOpen = Math.max(0, firstOpen - 1);
        if (next != null && !next.followsDirectly()) {
            tellGap(oldest, next);
        }
        if (next != null && oldest.isContinuedBy(next)) {
            next.absorbEarlier(oldest);
            if (next.isPassed()) {
                listener.onExecuted(next);
            }
            return;
        }
        if (oldest.outcome() == Message.Outcome.OPEN) {
            settle(oldest, next);
        }
        listener.onRetired(oldest);
    }

    private void tellGap(Message before, Message after) {
        long missing = mtu.missingBetween(before, after.first());
        if (missing > 0) {
            boolean wanted = askedFor > acknowledged && askedFor < after.first();
            listener.onGap(new Gap(
                    wanted ? Gap.Of.REQUESTS_ASKED_FOR : Gap.Of.REQUESTS,
                    after.frame(),
                    after.time(),
                    after.psn(),
                    missing,
                    acknowledged >= after.first() - 1));
        }
    }

    /** Gives its outcome to a message whose own last packet or response the capture lacks. */
    private void settle(Message message, @Nullable Message next) {
        long end = endOf(message);
        if (message.opcode().transport() == Transport.UC) {
            message.end(message.ends() || next != null ? Message.Outcome.SENT : Message.Outcome.OPEN);
        } else if (message.first() > refusedAt) {
            message.end(Message.Outcome.FLUSHED);
        } else if (end >= refusedAt) {
            message.refuse(refusal);
        } else if (message.kind().needsOwnResponse()) {
            if (lacksOnlyResponses(message)) {
                message.end(Message.Outcome.COMPLETED);
                tellResponsesMissing(message);
            } else if (isRefused()) {
                message.end(Message.Outcome.FLUSHED);
            }
        } else if (acknowledged >= end) {
            message.end(Message.Outcome.COMPLETED);
        }
    }

    private long endOf(Message message) {
        return message.last() + message.span(mtu.likely() != 0 ? mtu.likely() : Mtu.MAX) - (message.ends() ? 1 : 0);
    }

    private boolean lacksOnlyResponses(Message message) {
        boolean mayStillWait = message.wasResent() && message.first() >= repliesMissedBefore;
        return message.hasLastResponse() || (acknowledged > endOf(message) && !mayStillWait && !isRefused());
    }

    private void tellResponsesMissing(Message message) {
        if (message.first() >= repliesMissedBefore) {
            listener.onGap(new Gap(Gap.Of.RESPONSES, message.frame(), message.time(), message.psn(), 1, true));
        }
    }
}
