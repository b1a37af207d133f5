package io.roce4j.analyzer.internal.ends;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One packet as one of two capture points saw it. Instances are reused. */
final class Seen {
    static final int BYTES = 36;

    private long identity;
    private long frame;
    private long time;
    private int direction;
    private int codeAndPsn;
    private int nakAndQp;
    private boolean here;

    /** On this end's clock. */
    private long alignedTime;

    private long twinFrame;

    /** The next in the window that has the same identity. */
    private @Nullable Seen next;

    /** A packet is known again by its transport headers, length and IPv4 Identification, which no path may change. */
    static long identityOf(Packet packet) {
        long request = ((long) packet.opcode().code() << 48) | ((long) packet.destinationQp() << 24) | packet.psn();
        long shape = ((long) packet.length() << Integer.SIZE) | (packet.ipId() & 0xFFFF_FFFFL);
        return Address.mix(Address.mix(Address.mix(packet.directionHash(), request), shape), packet.word());
    }

    static void write(Packet packet, long identity, int direction, ByteBuffer out) {
        boolean sequenceNak = packet.kind() == Kind.ACKNOWLEDGE && packet.syndrome() == Syndrome.NAK_SEQUENCE;
        out.putLong(identity)
                .putLong(packet.frame())
                .putLong(packet.time())
                .putInt(direction)
                .putInt((packet.opcode().code() << 24) | packet.psn())
                .putInt((sequenceNak ? Integer.MIN_VALUE : 0) | packet.destinationQp());
    }

    void read(ByteBuffer in, boolean atThisEnd, long clockOffset) {
        identity = in.getLong();
        frame = in.getLong();
        time = in.getLong();
        direction = in.getInt();
        codeAndPsn = in.getInt();
        nakAndQp = in.getInt();
        here = atThisEnd;
        alignedTime = time - clockOffset;
        twinFrame = 0;
        next = null;
    }

    long identity() {
        return identity;
    }

    long frame() {
        return frame;
    }

    long time() {
        return time;
    }

    long alignedTime() {
        return alignedTime;
    }

    int direction() {
        return direction;
    }

    Opcode opcode() {
        return Opcode.of(codeAndPsn >>> 24);
    }

    int psn() {
        return codeAndPsn & Psn.MASK;
    }

    int qp() {
        return nakAndQp & Psn.MASK;
    }

    boolean isSequenceNak() {
        return nakAndQp < 0;
    }

    boolean isHere() {
        return here;
    }

    long flow() {
        return ((long) direction << 24) | qp();
    }

    /** What stays the same when it is sent again. */
    long request() {
        return Address.mix(Address.mix(0, flow()), codeAndPsn);
    }

    /** Of the same packet at the other point, or 0. */
    long twinFrame() {
        return twinFrame;
    }

    void match(Seen twin) {
        twinFrame = twin.frame;
        twin.twinFrame = frame;
    }

    @Nullable
    Seen next() {
        return next;
    }

    void link(Seen later) {
        next = later;
    }
}
