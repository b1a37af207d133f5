package io.roce4j.probe;

import io.roce4j.codec.Header;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.QpType;
import java.util.function.Consumer;

/**
 * A packet for a {@link Script} to inject. It is immutable: each method returns a changed copy. Unless changed it is
 * well formed, has AckReq, uses the QP's transport, and names the region's key and first byte. Each injection gives it
 * a payload of its own, so that memory shows which packet was executed.
 */
public final class Packet {
    /** The largest payload, in bytes. */
    public static final int MAX_PAYLOAD = Step.MOST_PAYLOAD;

    private final Step step;

    private Packet(Step step) {
        this.step = step;
    }

    /** A packet of any operation, without payload. */
    public static Packet of(Operation operation) {
        return new Packet(Step.inject(operation));
    }

    /** A SEND Only. */
    public static Packet send(int payload) {
        return of(Operation.SEND_ONLY).payload(payload);
    }

    /** A SEND First. */
    public static Packet sendFirst(int payload) {
        return of(Operation.SEND_FIRST).payload(payload);
    }

    /** A SEND Middle. */
    public static Packet sendMiddle(int payload) {
        return of(Operation.SEND_MIDDLE).payload(payload);
    }

    /** A SEND Last. */
    public static Packet sendLast(int payload) {
        return of(Operation.SEND_LAST).payload(payload);
    }

    /** A WRITE Only. */
    public static Packet write(int payload) {
        return of(Operation.WRITE_ONLY).payload(payload);
    }

    /** A WRITE First; give the whole message's {@link #length}. */
    public static Packet writeFirst(int payload) {
        return of(Operation.WRITE_FIRST).payload(payload);
    }

    /** A WRITE Middle. */
    public static Packet writeMiddle(int payload) {
        return of(Operation.WRITE_MIDDLE).payload(payload);
    }

    /** A WRITE Last. */
    public static Packet writeLast(int payload) {
        return of(Operation.WRITE_LAST).payload(payload);
    }

    /** A READ request. */
    public static Packet read(int length) {
        return of(Operation.READ_REQUEST).length(length);
    }

    /** A fetch-and-add. */
    public static Packet fetchAdd(long addend) {
        return of(Operation.FETCH_ADD).with(Field.OPERAND, addend);
    }

    /** A compare-and-swap. */
    public static Packet compareSwap(long expected, long replacement) {
        return of(Operation.COMPARE_SWAP).with(Field.COMPARE, expected).with(Field.OPERAND, replacement);
    }

    /** An ATOMIC WRITE of 8 bytes. */
    public static Packet atomicWrite() {
        return of(Operation.ATOMIC_WRITE);
    }

    /** A FLUSH of a range to global visibility. */
    public static Packet flush(int length) {
        return of(Operation.FLUSH).length(length);
    }

    /** Carries this many bytes, up to {@link #MAX_PAYLOAD}. */
    public Packet payload(int bytes) {
        Limits.check("a payload", bytes, 0, MAX_PAYLOAD);
        return with(Field.BYTES, bytes);
    }

    /** Makes every payload byte {@code value}. */
    public Packet filledWith(int value) {
        return with(Field.FILL, value & 0xFF);
    }

    /** States this length in the RETH, in place of the payload's. */
    public Packet length(long bytes) {
        return with(Field.LENGTH, bytes);
    }

    /** Addresses the byte at {@code offset} from the region's start, whatever the key. */
    public Packet at(long offset) {
        return new Packet(step().unset(Field.VA).set(Field.AT, offset));
    }

    /** States this very address. */
    public Packet address(long value) {
        return with(Field.VA, value);
    }

    /** Names another R_Key. */
    public Packet key(Key name) {
        return new Packet(step().set(Field.KEY, name));
    }

    /** Inverts these bits of the R_Key or of the key to invalidate. */
    public Packet flipKey(int bits) {
        return new Packet(step().set(Field.FLIP, bits));
    }

    /** Inverts these bits of the Q_Key. */
    public Packet flipQueueKey(int bits) {
        return new Packet(step().set(Field.QKEY, Connection.QUEUE_KEY ^ bits));
    }

    /** Turns the Last or Only of a SEND or WRITE into its form with immediate. */
    public Packet immediate(int value) {
        return new Packet(withHeader(Header.IMM_DT).set(Field.IMM, value));
    }

    /** Turns the Last or Only of a SEND into its form with invalidate. */
    public Packet invalidate(Key name) {
        return new Packet(withHeader(Header.IETH).set(Field.KEY, name));
    }

    /** Uses the opcode and headers of this transport, whatever the QP's. */
    public Packet transport(QpType type) {
        return new Packet(step().set(Field.TRANSPORT, type));
    }

    /** Overwrites the opcode byte, and leaves the headers as they are. */
    public Packet opcode(int code) {
        return with(Field.OPCODE, code & 0xFF);
    }

    /** Clears AckReq. */
    public Packet noAckRequest() {
        return with(Field.ACKREQ, 0);
    }

    /** States and appends this pad, whatever the payload needs. */
    public Packet pad(int bytes) {
        return with(Field.PAD, bytes);
    }

    /** Carries this P_Key. */
    public Packet partitionKey(int value) {
        return with(Field.PKEY, value & 0xFFFF);
    }

    /** Carries a wrong ICRC. */
    public Packet badIcrc() {
        return new Packet(step().set(Field.BAD_ICRC, true));
    }

    /** Keeps only the first bytes. If they hold a BTH, a right ICRC follows them. */
    public Packet cutTo(int bytes) {
        return with(Field.CUT, bytes);
    }

    /** Changes any other field just before the packet is sent. The destination QP cannot be changed. */
    public Packet edit(Consumer<PacketBuilder> change) {
        Step copy = step();
        copy.edits = step.edits.andThen(change);
        return new Packet(copy);
    }

    Step step() {
        return step.copy();
    }

    private Packet with(Field field, long value) {
        return new Packet(step().checked(field, value));
    }

    private Step withHeader(Header header) {
        return step().set(Field.OPERATION, PacketNames.with(header, step.operation(), IllegalArgumentException::new));
    }
}
