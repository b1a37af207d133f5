package io.roce4j.analyzer.internal.upper;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import org.jspecify.annotations.Nullable;

/** One SEND, WRITE or READ: the PSNs that it takes, the time that it took, and the command that it belongs to. */
final class Span {
    final Kind kind;
    final boolean fromHost;
    final long first;
    final long frame;
    final int key;
    final long address;

    /** The payload of its first packet. */
    final int segment;

    long length;
    long last;
    long follows;
    boolean ended;
    boolean clocked;
    boolean invalidates;
    int invalidatedKey;

    long startTime;
    long endTime;

    /** From here to its end it was being sent again. */
    long stallTime = Long.MAX_VALUE;

    @Nullable
    TrackedCommand command;

    /** Where it starts within all that its command offered. */
    long offset;

    boolean startsMessage;

    /** For a transfer that fits no open command, what is wrong with it. */
    @Nullable
    Stray stray;

    Span(Fragment start, boolean fromHost) {
        this.fromHost = fromHost;
        kind = start.opcode.kind();
        first = start.position;
        frame = start.frame;
        key = start.key;
        address = start.address;
        segment = start.length;
        length = kind == Kind.SEND ? 0 : start.dmaLength;
        startTime = Math.min(start.time, start.missedSince);
        endTime = start.time;
    }

    void add(Fragment next) {
        last = next.position;
        follows = next.follows;
        ended = next.ends();
        clocked = next.clocked;
        length += kind == Kind.SEND ? next.length : 0;
        if (next.opcode.has(Header.IETH)) {
            invalidates = true;
            invalidatedKey = next.key;
        }
        stallTime = Math.min(stallTime, next.missedSince);
        endTime = Math.max(endTime, next.time);
        if (next.resentAt != Long.MIN_VALUE) {
            noteResend(next.resentAt);
        }
    }

    void noteResend(long time) {
        stallTime = Math.min(stallTime, endTime);
        endTime = Math.max(endTime, time);
    }

    /** Across a gap, only a WRITE's length tells that a packet is still part of it. */
    boolean isContinuedBy(Fragment next) {
        return !ended
                && !next.starts()
                && next.opcode.kind() == kind
                && (next.position == last + 1 || (kind == Kind.WRITE && (next.position - first) * segment < length));
    }

    /** Of a packet's payload within it. */
    long offsetOf(Fragment packet) {
        if (kind != Kind.READ) {
            return (packet.position - first) * segment;
        }
        if (packet.opcode.kind() == Kind.READ) {
            return packet.address - address;
        }
        return packet.ends() ? length - packet.length : (packet.position - first) * packet.length;
    }

    /** A READ is asked for again although the capture showed its responses, if they were lost further on. */
    boolean awaitsResponses() {
        return kind == Kind.READ && command != null && command.isOpen();
    }
}
