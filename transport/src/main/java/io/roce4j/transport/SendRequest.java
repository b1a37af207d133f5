package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request for a send queue. A factory says what it does; the setters change and return this object. It is signalled,
 * with id 0, until told otherwise. Posting copies it, so one object can be changed and posted again and again.
 *
 * <pre>{@code
 * qp.post(SendRequest.write(region.slice(0, 4096), target).id(1).immediate(42));
 * }</pre>
 */
public final class SendRequest {
    private static final RemoteAddress NOWHERE = new RemoteAddress(0, 0);

    private SendOpcode opcode;
    private final List<Sge> buffers;
    private RemoteAddress remote;
    private Operands operands = new Operands.None();
    private byte @Nullable [] inlineData;
    private @Nullable Destination destination;
    private long id;
    private int extraValue;
    private boolean signaled = true;
    private boolean solicited;
    private boolean fenced;

    /**
     * Where a UD request goes.
     *
     * @param handle the address
     * @param qpNumber the queue pair there
     * @param qkey its Q_Key; with the top bit set, the sender's own Q_Key is sent instead
     */
    public record Destination(AddressHandle handle, int qpNumber, int qkey) {}

    /** What an operation needs beside buffers and a remote address. */
    public sealed interface Operands {
        /** Nothing. */
        record None() implements Operands {}

        /**
         * The numbers of an atomic.
         *
         * @param value what is added, swapped in or written
         * @param compare what compare-and-swap expects
         */
        record Atomic(long value, long compare) implements Operands {}

        /**
         * The extent of a FLUSH.
         *
         * @param length the bytes from the remote address on
         * @param wholeRegion whether to flush the whole region instead
         * @param persistent whether to flush to storage, and not only to global visibility
         */
        record Flush(long length, boolean wholeRegion, boolean persistent) implements Operands {}

        /**
         * The parts of a bind.
         *
         * @param window the window
         * @param key the source of the new tag
         * @param binding what it will grant
         */
        record Bind(MemoryWindow window, int key, WindowBinding binding) implements Operands {}
    }

    private SendRequest(SendOpcode opcode, List<Sge> buffers, RemoteAddress remote) {
        this.opcode = opcode;
        this.buffers = List.copyOf(buffers);
        this.remote = remote;
    }

    /** Returns a SEND that gathers its message from {@code buffers}; with none, the message is empty. */
    public static SendRequest send(Sge... buffers) {
        return new SendRequest(SendOpcode.SEND, List.of(buffers), NOWHERE);
    }

    /** Returns a SEND of unregistered bytes, which are copied when it is posted. */
    public static SendRequest sendInline(byte[] data) {
        return send().inline(data);
    }

    /** Returns a WRITE of {@code source} to {@code target}. */
    public static SendRequest write(Sge source, RemoteAddress target) {
        return write(List.of(source), target);
    }

    /** Returns a WRITE that gathers from {@code sources}. */
    public static SendRequest write(List<Sge> sources, RemoteAddress target) {
        return new SendRequest(SendOpcode.WRITE, sources, target);
    }

    /** Returns a WRITE of unregistered bytes, which are copied when it is posted. */
    public static SendRequest writeInline(byte[] data, RemoteAddress target) {
        return write(List.of(), target).inline(data);
    }

    /** Returns a READ that fills {@code target} from {@code source}. */
    public static SendRequest read(Sge target, RemoteAddress source) {
        return read(List.of(target), source);
    }

    /** Returns a READ that scatters over {@code targets}. */
    public static SendRequest read(List<Sge> targets, RemoteAddress source) {
        return new SendRequest(SendOpcode.READ, targets, source);
    }

    /** Returns a compare-and-swap. The 8 bytes of {@code result} get the old value, in this machine's byte order. */
    public static SendRequest compareSwap(Sge result, RemoteAddress target, long expected, long replacement) {
        return new SendRequest(SendOpcode.COMPARE_SWAP, List.of(result), target)
                .with(new Operands.Atomic(replacement, expected));
    }

    /** Returns a fetch-and-add. The 8 bytes of {@code result} get the old value, in this machine's byte order. */
    public static SendRequest fetchAdd(Sge result, RemoteAddress target, long addend) {
        return new SendRequest(SendOpcode.FETCH_ADD, List.of(result), target).with(new Operands.Atomic(addend, 0));
    }

    /** Returns an ATOMIC WRITE of the 8 bytes that {@code value} has in this machine's byte order. */
    public static SendRequest atomicWrite(RemoteAddress target, long value) {
        return new SendRequest(SendOpcode.ATOMIC_WRITE, List.of(), target).with(new Operands.Atomic(value, 0));
    }

    /** Returns a FLUSH of {@code length} bytes to global visibility, or to storage if {@code persistent}. */
    public static SendRequest flush(RemoteAddress start, long length, boolean persistent) {
        Checks.inRange("the length of a FLUSH", length, 0, DeviceLimits.MAX_MESSAGE_LENGTH);
        return new SendRequest(SendOpcode.FLUSH, List.of(), start).with(new Operands.Flush(length, false, persistent));
    }

    /** Returns a FLUSH of the whole region that {@code place} lies in. */
    public static SendRequest flushRegion(RemoteAddress place, boolean persistent) {
        return new SendRequest(SendOpcode.FLUSH, List.of(), place).with(new Operands.Flush(0, true, persistent));
    }

    /** Returns a request that frees the local type 2 window whose present key is {@code key}. */
    public static SendRequest localInvalidate(int key) {
        SendRequest request = new SendRequest(SendOpcode.LOCAL_INVALIDATE, List.of(), NOWHERE);
        request.extraValue = key;
        return request;
    }

    /** Returns a bind of a type 2 window. The window keeps its index and takes only the tag of {@code key}. */
    public static SendRequest bind(MemoryWindow window, int key, WindowBinding binding) {
        return new SendRequest(SendOpcode.BIND_WINDOW, List.of(), NOWHERE)
                .with(new Operands.Bind(window, key, binding));
    }

    /** Sets the id that the completion carries. */
    public SendRequest id(long value) {
        id = value;
        return this;
    }

    /** Returns the id. */
    public long id() {
        return id;
    }

    /** Says whether success is reported. A failure always is. */
    public SendRequest signaled(boolean value) {
        signaled = value;
        return this;
    }

    /** Tells whether success is reported. */
    public boolean signaled() {
        return signaled;
    }

    /** Says whether the message wakes a receiver that waits for solicited completions. */
    public SendRequest solicited(boolean value) {
        solicited = value;
        return this;
    }

    /** Tells whether the message is solicited. */
    public boolean solicited() {
        return solicited;
    }

    /** Says whether the request waits until earlier READs and atomics have completed. */
    public SendRequest fenced(boolean value) {
        fenced = value;
        return this;
    }

    /** Tells whether the request is fenced. */
    public boolean fenced() {
        return fenced;
    }

    /** Adds immediate data to a SEND or WRITE. It travels big-endian. */
    public SendRequest immediate(int data) {
        opcode = switch (opcode) {
            case SEND, SEND_WITH_IMMEDIATE -> SendOpcode.SEND_WITH_IMMEDIATE;
            case WRITE, WRITE_WITH_IMMEDIATE -> SendOpcode.WRITE_WITH_IMMEDIATE;
            default -> throw Checks.invalid(opcode + " cannot carry immediate data");
        };
        extraValue = data;
        return this;
    }

    /** Has a SEND invalidate the receiver's type 2 window with the key {@code rkey}. */
    public SendRequest invalidate(int rkey) {
        if (opcode != SendOpcode.SEND && opcode != SendOpcode.SEND_WITH_INVALIDATE) {
            throw Checks.invalid(opcode + " cannot invalidate a remote key");
        }
        opcode = SendOpcode.SEND_WITH_INVALIDATE;
        extraValue = rkey;
        return this;
    }

    /** Addresses a SEND on a UD queue pair. */
    public SendRequest to(AddressHandle handle, int qpNumber, int qkey) {
        destination = new Destination(
                handle, Checks.inRange("the queue pair number", qpNumber, 0, QueuePair.MULTICAST_QP), qkey);
        return this;
    }

    /** Returns what {@link #to} set, or null. */
    public @Nullable Destination destination() {
        return destination;
    }

    /** Changes the remote address. */
    public SendRequest remote(RemoteAddress place) {
        remote = place;
        return this;
    }

    /** Returns the remote address; zeros for an operation that has none. */
    public RemoteAddress remote() {
        return remote;
    }

    /** Returns the operation. */
    public SendOpcode opcode() {
        return opcode;
    }

    /** Returns the local buffers. */
    public List<Sge> buffers() {
        return buffers;
    }

    /** Returns the caller's array of inline data, or null. */
    public byte @Nullable [] inlineData() {
        return inlineData;
    }

    /** Returns the immediate data or the key to invalidate. */
    public int extraValue() {
        return extraValue;
    }

    /** Returns the operands. */
    public Operands operands() {
        return operands;
    }

    private SendRequest with(Operands value) {
        operands = value;
        return this;
    }

    private SendRequest inline(byte[] data) {
        inlineData = data;
        return this;
    }
}
