package io.roce4j.analyzer.internal.timing;

import io.roce4j.analyzer.internal.sequence.RetiredMessages;
import io.roce4j.codec.Kind;
import org.jspecify.annotations.Nullable;

/**
 * Splits the latency of one requester's messages by who is to answer for it: the pace of whoever sends the data, and
 * the responder's delay after the packet that asked for a reply. The wait for such a packet counts against nobody.
 */
public final class LatencySplit {
    /** For a side that requested nothing. */
    public static final LatencySplit NONE = new LatencySplit();

    /** The first connections remember more bursts, since most captures have no others. */
    private static final int FEW_CONNECTIONS = 1024;

    private final Durations ackDelays = new Durations();
    private final Transfers written = new Transfers();
    private @Nullable Reads reads;
    private long skew;

    /** The times of READs, whose data the responder sends. */
    public static final class Reads {
        private final Durations delays = new Durations();
        private final Transfers data = new Transfers();
        private long end;
        private long lastRequest;
        private long overlapping;
        private long inTurn;
        private long idleNanos;
        private long busyNanos;

        private void add(RetiredMessages<?> read, int mtu, int burstsKept) {
            long last = read.lastTime();
            long busy = last - read.replyTime();
            // Responses come in order, so a READ may have to wait for the one before it.
            delays.add(Math.max(0, read.replyTime() - Math.max(read.time(), end)));
            data.add(read.replyTime(), last, read.size(), burstsKept);
            if (mtu > 0 && read.size() > mtu && busy > 0) {
                data.addPace(busy, (read.size() - 1) / mtu * mtu);
            }
            if (read.time() < end) {
                overlapping++;
            } else if (read.time() - end <= last - read.time()) {
                inTurn++;
                idleNanos += read.replyTime() - end;
                busyNanos += busy;
            }
            end = last;
        }

        public long lastRequest() {
            return lastRequest;
        }

        public Durations delays() {
            return delays;
        }

        public Transfers data() {
            return data;
        }

        /** How many were sent before the one before them had ended. */
        public long overlapping() {
            return overlapping;
        }

        /** How many were sent right after that. */
        public long inTurn() {
            return inTurn;
        }

        /** The time between the responses to those, and the time within them. */
        public long idleNanos() {
            return idleNanos;
        }

        public long busyNanos() {
            return busyNanos;
        }
    }

    /** Takes the messages in order, once their outcome is final. {@code mtu} is 0 if it is unknown. */
    public void add(RetiredMessages<?> message, int mtu, int connection) {
        int burstsKept = connection <= FEW_CONNECTIONS ? 64 : 4;
        boolean timed = !message.wasResent() && message.replyTime() != 0;
        long requested = message.kind().needsOwnResponse() ? message.time() : message.lastTime();
        skew = timed ? Math.max(skew, requested - message.replyTime()) : skew;
        if (message.kind() == Kind.READ) {
            Reads known = reads != null ? reads : new Reads();
            reads = known;
            known.lastRequest = message.time();
            if (timed && message.isStartKnown()) {
                known.add(message, mtu, burstsKept);
            } else {
                known.end = Math.max(known.end, message.lastTime());
            }
            return;
        }
        long nanos = requested - message.time();
        written.add(message.time(), requested, message.size(), burstsKept);
        if (nanos > 0 && message.largestPayload() > 0 && message.isSizeKnown() && !message.wasResent()) {
            written.addPace(nanos, Math.max(1, message.psnsAfterFirst()) * message.largestPayload());
        }
        if (timed) {
            long asked = reads == null ? requested : Math.max(requested, reads.end);
            ackDelays.add(Math.max(0, message.replyTime() - asked));
        }
    }

    public boolean isEmpty() {
        return reads == null && written.messages() == 0;
    }

    /** How long before its request a reply was recorded, at most. */
    public long skew() {
        return skew;
    }

    public Durations ackDelays() {
        return ackDelays;
    }

    /** The data of its SENDs and WRITEs. */
    public Transfers written() {
        return written;
    }

    public @Nullable Reads reads() {
        return reads;
    }
}
