package io.roce4j.analyzer.internal.spent;

import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Books the time of one requester. Its messages come in order, long after they were sent, and each moves a cursor over
 * the silence before it and over its data. Retries and pauses take their part out of what the cursor passes.
 */
public final class Account {
    private static final long NEVER = Long.MIN_VALUE;

    /** A NIC takes up to this long for a packet, and a nanosecond for each byte on the slowest link. */
    private static final long SMALLEST_PACKET = 500;

    /** A longer silence is never the time that one packet takes. */
    private static final long LONGEST_PACKET = 1_000_000;

    /** A message that takes this many times longer than the one before it stood still on its way. */
    private static final long STALLED = 64;

    private static final int MOST_RETRIES_AHEAD = 4096;

    /** A retry that the cursor has not passed. */
    private static final class Setback {
        private final Use use;
        private final boolean timedOut;
        private final long from;
        private long to;

        Setback(Retry retry, long from, long to) {
            // Without the replies, a SEND may as well have drawn an RNR NAK.
            boolean mayBeRnr = !retry.wayBackSeen() && retry.first().opcode().kind() == Kind.SEND;
            use = retry.trigger() == Retry.Trigger.RNR ? Use.NO_RECEIVE : mayBeRnr ? Use.UNKNOWN : Use.RECOVERING;
            timedOut = retry.trigger() == Retry.Trigger.TIMEOUT;
            this.from = from;
            this.to = to;
        }
    }

    /** What only a requester needs that has met trouble, or a poor capture. */
    private static final class Trouble {
        private final ArrayDeque<Setback> setbacks = new ArrayDeque<>(2);
        private final long[] nanos = new long[Use.ALL.size()];
        private long blindFrom;
        private long blindUntil;
        /** How many of the latest messages have no reply in the capture, and the time since the first of them. */
        private long unanswered;

        private long unansweredNanos;
        /** The message at hand has no reply either. */
        private boolean atUnanswered;
        /** The pauses that hold its packets, and those that hold its peer's. */
        private @Nullable Holds ahead;

        private @Nullable Holds back;
        /** Packets have passed in the midst of such a pause, so those are meant for others. */
        private boolean passesAhead;

        private boolean passesBack;

        boolean isOverAt(long time) {
            return setbacks.isEmpty()
                    && !atUnanswered
                    && unanswered == 0
                    && ahead == null
                    && back == null
                    && blindUntil <= time;
        }
    }

    private long cursor = NEVER;
    private long busyUntil = NEVER;
    private long sending;
    private long idle;
    private long waiting;
    private long operationNanos;
    /** What a packet took in the latest message of several. */
    private int packetNanos;

    /** Without such messages, the least time between two that follow each other shows the pace. */
    private int leastGap = Integer.MAX_VALUE;
    /** The capture may have missed the reply that the latest message asked for. */
    private boolean replyUnseen;

    private boolean leftOut;

    private @Nullable Trouble trouble;

    /** The same while it bears on nothing at hand, which spares each message a miss of the cache. */
    private @Nullable Trouble pastTrouble;

    /** Brings it into the cache. */
    public long load() {
        return (long) packetNanos + (trouble == null ? 0 : 1);
    }

    /** Keeps its work out of the capture's timeline, for a report that is narrowed to others. */
    public void leaveOut(boolean leftOut) {
        this.leftOut = leftOut;
    }

    public void noteRetry(Retry retry, long lastReplyTime, TimeSpent all) {
        long to = retry.first().time();
        // Up to a lost response, the responses to a READ were of use.
        long from = retry.earlier() == Retry.Earlier.PARTLY_READ && retry.trigger() == Retry.Trigger.TIMEOUT
                ? Math.max(lastReplyTime, to - retry.waited())
                : to - retry.waited();
        ArrayDeque<Setback> setbacks = trouble().setbacks;
        if (all.isPlausible(from, to)) {
            setbacks.add(new Setback(retry, retry.isCrossed() ? to : from, to));
        }
        if (setbacks.size() > MOST_RETRIES_AHEAD) {
            cursor = cursor == NEVER ? setbacks.element().from : cursor;
            book(setbacks.element().to, Use.SENDING, null);
            setbacks.poll();
        }
    }

    public void noteResend(long time, TimeSpent all) {
        Setback latest = trouble().setbacks.peekLast();
        if (latest != null && all.isPlausible(latest.to, time)) {
            latest.to = time;
        }
    }

    /** The capture lacks requests between the message that comes next and a time. */
    public void noteGap(long until) {
        trouble().blindFrom = Long.MAX_VALUE;
        trouble().blindUntil = until;
    }

    /** Looks up the pauses that bear on the next message. */
    public void findPauses(Message message, PauseLog log, LinkData link, int dscp) {
        Holds ahead = log.towards(link.destinationMac(), link, dscp);
        Holds back = log.towards(link.sourceMac(), link, dscp);
        if (ahead != null || back != null || trouble != null) {
            Trouble own = trouble();
            long replyTime = message.kind().needsOwnResponse() ? message.lastTime() : message.replyTime();
            long requestTime = message.kind().needsOwnResponse() ? message.time() : message.lastTime();
            own.passesAhead |= ahead != null && !(ahead.allows(message.time()) && ahead.allows(requestTime));
            own.passesBack |= back != null && message.replyTime() != 0 && !back.allows(replyTime);
            own.ahead = own.passesAhead ? null : ahead;
            own.back = own.passesBack ? null : back;
        }
    }

    /** Takes a message once its outcome is final. {@code mtu} is 0 if it is unknown. */
    public void add(Message message, int mtu, TimeSpent all) {
        long start = message.time();
        long end = Math.max(start, message.lastTime());
        // Nobody waits for a reply that was not asked for.
        long done = message.asksForReply() ? Math.max(end, start + message.latency()) : end;
        if (!all.isPlausible(start, done)) {
            return;
        }
        boolean read = message.kind().needsOwnResponse();
        long data = !read ? start : message.replyTime() == 0 ? end : Math.min(end, message.replyTime());
        long gaps = !read ? message.last() - message.first() : mtu == 0 ? 0 : (message.size() - 1) / mtu;
        long stall = 0;
        if (gaps > 0 && end > data && !message.wasResent()) {
            boolean stalled = packetNanos > 0 && end - data > LONGEST_PACKET + STALLED * gaps * packetNanos;
            stall = stalled ? end - data - gaps * packetNanos : 0;
            // One stall within a message says little about the next.
            packetNanos = (int) Math.min(
                    Math.min(LONGEST_PACKET, packetNanos == 0 ? LONGEST_PACKET : 8L * packetNanos),
                    (end - data) / gaps);
        }
        cursor = cursor == NEVER ? start : cursor;
        // A packet is stamped at one instant, but the first of a message takes as long as any other.
        long turn = start < busyUntil || message.size() >= mtu ? packetNanos : packetNanos * message.size() / mtu;
        long gap = data - cursor;
        if (packetNanos == 0
                && start < busyUntil
                && gap > 0
                && gap <= SMALLEST_PACKET + Math.min(message.size(), Mtu.MAX)) {
            leastGap = (int) Math.min(leastGap, gap);
            turn = gap <= SMALLEST_PACKET + 2L * leastGap ? gap : leastGap;
        }
        Holds ofData = trouble == null ? null : read ? trouble.back : trouble.ahead;
        if (trouble != null) {
            trouble.atUnanswered = message.outcome() == Message.Outcome.OPEN;
        }
        long begun = data - turn;
        if (start > busyUntil && !leftOut && (trouble == null || trouble.isOverAt(cursor))) {
            all.silences().add(start - cursor);
        }
        bookSilence(Math.min(start, begun));
        book(begun, Use.WAITING, trouble == null ? null : trouble.back);
        book(end - stall, Use.SENDING, ofData);
        if (stall > 0) {
            book(end, Use.WAITING, ofData);
        }
        Message.Outcome outcome = message.outcome();
        boolean succeeded = outcome == Message.Outcome.COMPLETED || outcome == Message.Outcome.SENT;
        busyUntil = Math.max(busyUntil, done);
        operationNanos += done - Math.min(start, begun);
        if (!leftOut) {
            all.addWork(start, done, 1, succeeded ? message.size() : 0);
        }
        replyUnseen = outcome == Message.Outcome.COMPLETED
                && message.asksForReply()
                && message.replyTime() == 0
                && !message.wasResent();
        if (trouble != null || outcome == Message.Outcome.OPEN) {
            Trouble own = trouble();
            noteOutcome(own, message, end);
            if (own.isOverAt(cursor)) {
                pastTrouble = own;
                trouble = null;
            }
        }
    }

    private static void noteOutcome(Trouble own, Message message, long end) {
        own.blindFrom = Math.min(own.blindFrom, end);
        if (message.outcome() != Message.Outcome.OPEN) {
            own.nanos[Use.UNKNOWN.ordinal()] += own.unansweredNanos;
            own.unansweredNanos = 0;
            own.unanswered = 0;
        } else if (message.asksForReply() || own.unanswered > 0) {
            own.unanswered++;
        }
    }

    /**
     * Ends the account.
     *
     * @param repliesShow the capture would show replies to its last requests
     * @param waitsUntil how long it is known to have waited for them, or 0
     */
    public @Nullable TimeSplit close(boolean repliesShow, long waitsUntil, TimeSpent all) {
        if (cursor == NEVER) {
            return null;
        }
        Trouble own = trouble();
        long end = Math.max(busyUntil, own.setbacks.isEmpty() ? NEVER : own.setbacks.getLast().to);
        if (own.unanswered > 0 && repliesShow && all.isPlausible(cursor, Math.max(end, waitsUntil))) {
            end = Math.max(end, waitsUntil);
            operationNanos += own.unanswered * (end - cursor);
            if (!leftOut) {
                all.addWork(cursor, end, own.unanswered, 0);
            }
        }
        bookSilence(end);
        long[] nanos = own.nanos;
        nanos[(repliesShow ? Use.WAITING : Use.UNKNOWN).ordinal()] += own.unansweredNanos;
        long busy = sending + waiting;
        for (Use use : Use.ALL) {
            busy += use == Use.UNKNOWN ? 0 : nanos[use.ordinal()];
        }
        trouble = null;
        pastTrouble = null;
        return new TimeSplit(
                sending,
                idle,
                waiting + nanos[Use.WAITING.ordinal()],
                nanos[Use.RECOVERING.ordinal()],
                nanos[Use.NO_RECEIVE.ordinal()],
                nanos[Use.PAUSED.ordinal()],
                nanos[Use.UNKNOWN.ordinal()],
                Math.max(1, Math.rint(100.0 * (double) operationNanos / (double) Math.max(1, busy)) / 100));
    }

    /** Books the time in which no data passed, up to a time. */
    private void bookSilence(long to) {
        Trouble own = trouble;
        if (own == null && !replyUnseen) {
            long answered = Math.max(cursor, Math.min(to, busyUntil));
            waiting += answered - cursor;
            cursor = Math.max(answered, to);
            idle += cursor - answered;
            return;
        }
        own = trouble();
        long held = own.ahead == null ? 0 : own.ahead.heldBack(cursor, to, packetNanos);
        boolean blind = cursor >= own.blindFrom && cursor < own.blindUntil;
        long answered = own.unanswered > 0 ? to : busyUntil;
        book(Math.min(to - held, answered), blind || replyUnseen ? Use.UNKNOWN : Use.WAITING, own.back);
        book(to - held, blind ? Use.UNKNOWN : Use.IDLE, null);
        book(to, Use.PAUSED, null);
    }

    /** Moves the cursor to a time. What no retry or pause took of that went on a use. */
    private void book(long to, Use use, @Nullable Holds holds) {
        while (trouble != null && !trouble.setbacks.isEmpty() && trouble.setbacks.element().from < to) {
            Setback setback = trouble.setbacks.element();
            pass(setback.from, use, holds);
            // A timeout that no reply ever follows shows no more than that the peer is silent.
            Use instead =
                    setback.timedOut && (trouble.unanswered > 0 || trouble.atUnanswered) ? Use.WAITING : setback.use;
            pass(Math.min(to, setback.to), use == Use.PAUSED ? use : instead, holds);
            if (setback.to > to) {
                return;
            }
            trouble.setbacks.remove();
        }
        pass(to, use, holds);
    }

    private void pass(long to, Use use, @Nullable Holds holds) {
        if (to <= cursor) {
            return;
        }
        long nanos = to - cursor;
        if (holds != null) {
            long held = holds.between(cursor, to);
            trouble().nanos[Use.PAUSED.ordinal()] += held;
            nanos -= held;
        }
        cursor = to;
        if (use == Use.SENDING) {
            sending += nanos;
        } else if (use == Use.IDLE) {
            idle += nanos;
        } else if (use != Use.WAITING) {
            trouble().nanos[use.ordinal()] += nanos;
        } else if (trouble != null && trouble.unanswered > 0) {
            trouble.unansweredNanos += nanos;
        } else {
            waiting += nanos;
        }
    }

    private Trouble trouble() {
        if (trouble == null) {
            trouble = pastTrouble != null ? pastTrouble : new Trouble();
        }
        return trouble;
    }
}
