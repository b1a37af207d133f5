package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;

/**
 * Gives one side's requests to its {@link Reassembly} once each and by PSN. A packet also waits for those of the other
 * side that its sender had acknowledged, since a sniffer may record a completion before its command.
 */
final class Direction {
    static final long NONE = Long.MIN_VALUE;
    private static final int MOST_HELD = 4096;

    private final Reassembly messages;
    private final Allowance allowance;
    private final IntSupplier mtu;
    private final TreeMap<Long, Fragment> held = new TreeMap<>();
    private Direction other = this;

    /** The position that is due. After a READ it is the lowest that can be. */
    private long next = NONE;

    private long acknowledged = NONE;

    /** A position that was acknowledged before the capture showed it, and when. */
    private long unseen = NONE;

    private long unseenSince;
    private long readPosition = NONE;
    private long readLength;
    private boolean overdrawn;

    /** {@code mtu} gives 0 while that is unknown. */
    Direction(Reassembly messages, Allowance allowance, IntSupplier mtu) {
        this.messages = messages;
        this.allowance = allowance;
        this.mtu = mtu;
    }

    void oppose(Direction opposite) {
        other = opposite;
        opposite.other = this;
    }

    /** The CM agreed on the first PSN, so that even a missing first packet shows. */
    void expect(int psn) {
        next = psn;
    }

    long acknowledged() {
        return acknowledged;
    }

    /** Whether there are requests that it has not passed on. */
    boolean isBehind() {
        return !held.isEmpty() || lacksAcknowledged();
    }

    long positionOf(int psn) {
        long near = next != NONE ? next : acknowledged != NONE ? acknowledged : psn;
        return near + Psn.distance((int) near & Psn.MASK, psn);
    }

    void onRequest(Packet packet) {
        skipMissed(packet.time());
        if (next == NONE || Math.abs(positionOf(packet.psn()) - due()) > Vantage.FAR + readSpan(Mtu.MIN)) {
            restart();
            next = positionOf(packet.psn());
        }
        Fragment fragment = new Fragment(packet, positionOf(packet.psn()), other.acknowledged);
        if (fragment.position < next) {
            messages.again(fragment, fragment.position <= acknowledged);
        } else if (held.isEmpty() && isReady(fragment)) {
            take(fragment);
        } else {
            hold(fragment);
        }
    }

    /** The other side's ACK, READ response or atomic acknowledgement. */
    void onResponse(Packet packet) {
        long position = positionOf(packet.psn());
        if (next != NONE && position - next > Vantage.FAR + readSpan(Mtu.MIN)) {
            return;
        }
        acknowledged = Math.max(acknowledged, position);
        if (packet.kind() == Kind.READ_RESPONSE) {
            messages.onReadResponse(new Fragment(packet, position, NONE));
        }
    }

    /** Passes on what is ready, or has waited long enough by now. Returns whether there was any. */
    boolean release(long now) {
        boolean any = skipMissed(now);
        while (!held.isEmpty()) {
            Fragment head = held.firstEntry().getValue();
            if (!isReady(head)) {
                // A gap that the receiver has not acknowledged will be filled by a resend.
                boolean overdue = now - head.time > Vantage.SKEW && (isDue(head) || acknowledged >= head.position - 1);
                if (!overdue && !overdrawn && held.size() <= MOST_HELD) {
                    break;
                }
                other.flush(head.follows);
            }
            takeHeld();
            any = true;
        }
        return any;
    }

    /** Passes on everything up to a position, whatever it waits for. */
    void flush(long position) {
        while (!held.isEmpty() && held.firstKey() <= position) {
            takeHeld();
        }
    }

    /** Passes on all that is held in both directions, as far as can be in order. */
    void drain() {
        while (!held.isEmpty()) {
            other.flush(held.firstEntry().getValue().follows);
            takeHeld();
        }
        other.flush(Long.MAX_VALUE);
    }

    /** What comes next has nothing to do with the PSNs so far. */
    void restart() {
        flush(Long.MAX_VALUE);
        messages.gap();
        acknowledged = next == NONE ? acknowledged : NONE;
        next = NONE;
        unseen = NONE;
        readPosition = NONE;
    }

    void trim() {
        messages.trim(acknowledged);
    }

    /** Tells of the last requests, if only their acknowledgement was captured. */
    void end() {
        messages.end();
        if (lacksAcknowledged()) {
            messages.gap();
        }
    }

    private boolean lacksAcknowledged() {
        return acknowledged != NONE && (next == NONE || acknowledged >= Math.max(next, afterRead(Mtu.MIN)));
    }

    /** Gives up on acknowledged requests after a sniffer's skew, so that a needless resend is not taken for new. */
    private boolean skipMissed(long now) {
        if (acknowledged < next || next == NONE) {
            return false;
        }
        long due = Math.max(due(), afterRead(Mtu.MIN));
        boolean skips = unseen >= due && now - unseenSince > Vantage.SKEW;
        if (skips) {
            flush(unseen);
            if (unseen >= due()) {
                messages.gap();
                next = unseen + 1;
                readPosition = NONE;
            }
        }
        if (skips || unseen < due) {
            unseen = acknowledged;
            unseenSince = now;
        }
        return skips;
    }

    private void hold(Fragment fragment) {
        Fragment twin = held.get(fragment.position);
        if (twin != null) {
            twin.resentAt = fragment.position > acknowledged ? fragment.time : twin.resentAt;
            return;
        }
        Map.Entry<Long, Fragment> later = held.higherEntry(fragment.position);
        if (later != null) {
            fragment.missedSince = Math.min(later.getValue().time, later.getValue().missedSince);
        }
        int bytes = fragment.keep();
        fragment.drawn = allowance.drawIfPlenty(bytes) ? bytes : 0;
        overdrawn |= fragment.drawn == 0 && held.size() >= 8;
        held.put(fragment.position, fragment);
    }

    private void takeHeld() {
        Fragment fragment = held.pollFirstEntry().getValue();
        allowance.giveBack(fragment.drawn);
        overdrawn = false;
        if (fragment.position < due()) {
            messages.again(fragment, false); // It lies inside a READ, which it asks for again.
        } else {
            take(fragment);
        }
    }

    private void take(Fragment fragment) {
        // Without the MTU, a READ's PSNs may hide a request that the capture lacks.
        if (fragment.position != next) {
            messages.gap();
        }
        next = fragment.position + 1;
        readPosition = NONE;
        if (fragment.opcode.kind() == Kind.READ) {
            readPosition = fragment.position;
            readLength = fragment.dmaLength;
            next = afterRead(Mtu.MAX);
        }
        messages.accept(fragment, acknowledged);
    }

    private boolean isReady(Fragment fragment) {
        return isDue(fragment)
                && (fragment.follows == NONE
                        || (other.next != NONE && fragment.follows < Math.max(other.next, other.afterRead(Mtu.MIN))));
    }

    private boolean isDue(Fragment fragment) {
        return fragment.position <= due() || fragment.position <= afterRead(Mtu.MIN);
    }

    /** Brings {@link #next} up to date, since the responses to a READ may have shown the MTU. */
    private long due() {
        next = Math.max(next, afterRead(Mtu.MAX));
        return next;
    }

    private long afterRead(int assumedMtu) {
        return readPosition == NONE ? NONE : readPosition + readSpan(assumedMtu);
    }

    private int readSpan(int assumedMtu) {
        if (readPosition == NONE) {
            return 0;
        }
        int known = mtu.getAsInt();
        return Mtu.packets(readLength, known != 0 ? known : assumedMtu);
    }
}
