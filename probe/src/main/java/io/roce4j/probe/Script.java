package io.roce4j.probe;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import java.util.List;

/**
 * The lines of a {@link ProbeCase}: set up, inject, expect. Calls are recorded here and played later.
 *
 * <pre>{@code
 * script.inject(1, write(8)).expect(sequenceNak(0))
 *       .inject(0, write(8).at(16)).landsAt(16).expect(ack(0));
 * }</pre>
 *
 * <p>A case starts with a fresh RC QP in RTS that allows every remote operation, and a region of four MTUs. PSNs count
 * from the one that the QP expects first, and offsets from the region's start.
 *
 * <p>What a script does not mention must not happen. After its last line there may be no further reply or completion,
 * no changed byte in or around the region and the receives, and no QP in ERR.
 */
public final class Script {
    final Plan plan;

    Script(Plan plan) {
        this.plan = plan;
    }

    /** The path MTU in bytes. */
    public int mtu() {
        return plan.mtu();
    }

    /** Sets up a QP of this type. */
    public Script transport(QpType type) {
        return add(new Step(Verb.SET).set(Field.TRANSPORT, type));
    }

    /** Sets up this path MTU in place of the target's. */
    public Script pathMtu(int bytes) {
        return set(Field.MTU, Mtu.require(bytes));
    }

    /** Sets up the real PSN behind the script's PSN 0. */
    public Script firstPsn(int psn) {
        return set(Field.FIRST_PSN, psn & Psn.MASK);
    }

    /** Sets up the QP with only these rights. */
    public Script qpAccess(Access... rights) {
        return add(new Step(Verb.SET).set(Field.QP_ACCESS, List.of(rights)));
    }

    /** Sets up {@code max_dest_rd_atomic}, which is otherwise 4. */
    public Script readDepth(int depth) {
        return set(Field.READ_DEPTH, depth);
    }

    /** Sets up {@code min_rnr_timer}. */
    public Script rnrTimer(int code) {
        return set(Field.RNR_TIMER, code);
    }

    /** Sets up the QP with a shared receive queue. */
    public Script sharedReceiveQueue() {
        return add(new Step(Verb.SET).set(Field.SRQ, true));
    }

    /** Sets up a completion queue of this size. */
    public Script completionQueueSize(int entries) {
        return set(Field.CQ_SIZE, entries);
    }

    /** Leaves a connected QP in RTR. */
    public Script stayInRtr() {
        return add(new Step(Verb.SET).set(Field.RTR, true));
    }

    /** Sets up a region of this length, up to 1 MiB. */
    public Script regionLength(int bytes) {
        return set(Field.REGION_LENGTH, bytes);
    }

    /** Sets up the region with only these rights. */
    public Script regionAccess(Access... rights) {
        return add(new Step(Verb.SET).set(Field.REGION_ACCESS, List.of(rights)));
    }

    /** Sets up the region in another PD than the QP. */
    public Script regionInOtherPd() {
        return add(new Step(Verb.SET).set(Field.REGION_IN_OTHER_PD, true));
    }

    /** Has binds go through a second QP of the same PD. */
    public Script bindThroughOtherQp() {
        return add(new Step(Verb.SET).set(Field.BIND_THROUGH_OTHER_QP, true));
    }

    /** Posts a receive. Receives are numbered from 0, and a case may post 1,024. */
    public Script postReceive(int length) {
        return add(new Step(Verb.POST_RECEIVE).set(Field.BYTES, length));
    }

    /** Binds the case's window, as type 2, to a range of the region. */
    public Script bindWindow(int offset, int length, Access... rights) {
        return add(Step.of(Verb.BIND, offset, length).set(Field.ACCESS, List.of(rights)));
    }

    /** Binds the case's window, as type 1, to a range of the region. */
    public Script bindType1Window(int offset, int length, Access... rights) {
        return add(Step.of(Verb.BIND, offset, length)
                .set(Field.ACCESS, List.of(rights))
                .set(Field.TYPE, 0));
    }

    /** Invalidates the type 2 window with a local request. */
    public Script invalidateWindow() {
        return add(new Step(Verb.INVALIDATE));
    }

    /** Deallocates the window. */
    public Script deallocateWindow() {
        return add(new Step(Verb.DEALLOCATE));
    }

    /** Re-registers one of the two regions with these rights, in the QP's PD. */
    public Script reregister(Key region, Access... rights) {
        return add(on(Verb.REREGISTER, region).set(Field.ACCESS, List.of(rights)));
    }

    /** Re-registers one of the two regions to another PD, with the rights that it was set up with. */
    public Script moveToOtherPd(Key region) {
        return add(on(Verb.MOVE_TO_OTHER_PD, region));
    }

    /** Closes one of the two regions. */
    public Script deregister(Key region) {
        return add(on(Verb.DEREGISTER, region));
    }

    /** Moves the QP to RESET or ERR. */
    public Script moveTo(QpState state) {
        return add(new Step(Verb.MODIFY).set(Field.STATE, state));
    }

    /** Sends a packet. */
    public Script inject(int psn, Packet packet) {
        return add(packet.step().set(Field.PSN, psn));
    }

    /** Sends a packet and expects its ACK. */
    public Script accept(int psn, Packet packet) {
        return inject(psn, packet).expect(Reply.ack(psn));
    }

    /** Says that the payload injected last is stored at this offset of the region. */
    public Script landsAt(int offset) {
        return add(new Step(Verb.LANDING).set(Field.LANDS, offset));
    }

    /** Says that the payload injected last may or may not be stored at this offset of the region. */
    public Script mayLandAt(int offset) {
        return add(new Step(Verb.LANDING).set(Field.MAY_LAND, offset));
    }

    /** Says that the payload injected last is stored at this offset of a receive. */
    public Script landsInReceive(int receive, int offset) {
        return add(new Step(Verb.LANDING).set(Field.LANDS, offset).set(Field.RECEIVE, receive));
    }

    /** Says that as much of the payload injected last as fits may be stored at this offset of a receive. */
    public Script mayLandInReceive(int receive, int offset) {
        return add(new Step(Verb.LANDING).set(Field.MAY_LAND, offset).set(Field.RECEIVE, receive));
    }

    /** Says that a range of the region may hold anything. */
    public Script mayChange(int offset, int length) {
        return add(Step.of(Verb.MAY_CHANGE, offset, length));
    }

    /** Says that the 8 bytes at this offset end up as {@code value}, in either byte order. */
    public Script wordBecomes(int offset, long value) {
        return add(new Step(Verb.WORD).set(Field.AT, offset).set(Field.VALUE, value));
    }

    /** Expects the next reply. */
    public Script expect(Reply reply) {
        return add(reply.step());
    }

    /** Expects the next reply, and then the QP in ERR. */
    public Script expectFatal(Reply reply) {
        return expect(reply).expectQpError();
    }

    /** Expects every response to a READ, with the bytes that this range of the region should hold by now. */
    public Script expectRead(int psn, int offset, int length) {
        return add(Step.of(Verb.EXPECT_READ_DATA, offset, length).set(Field.PSN, psn));
    }

    /** Like {@link #expectRead}, but the responses may also start with Middle or Last. */
    public Script expectResumedRead(int psn, int offset, int length) {
        return add(Step.of(Verb.EXPECT_READ_DATA, offset, length)
                .set(Field.PSN, psn)
                .set(Field.RESUMED, 1));
    }

    /** Expects the oldest receive to complete. */
    public Script expectCompletion(Completed completion) {
        return add(completion.step());
    }

    /** Expects an async event. Other events never fail a case. */
    public Script expectEvent(AsyncEvent.Type type) {
        return add(new Step(Verb.EVENT).set(Field.EVENT, type));
    }

    /** Expects the QP in ERR. */
    public Script expectQpError() {
        return add(new Step(Verb.QP_ENDS));
    }

    /** Lets the QP end in ERR or stay up. */
    public Script mayEndQp() {
        return add(new Step(Verb.QP_MAY_END));
    }

    /** Lets replies and completions be left over after the last line. */
    public Script ignoreTheRest() {
        return add(new Step(Verb.IGNORE_REST));
    }

    /**
     * Runs the case on a remote peer only with {@link Target#allowDangerous}. Undefined opcodes, cut packets, ranges that
     * wrap, a payload behind a RETH length of 0 and the invalidation of a free window are held back without this.
     */
    public Script endangersKernel() {
        return add(new Step(Verb.NEEDS).set(Field.NEED, List.of(Need.DANGEROUS)));
    }

    private Script set(Field field, int value) {
        return add(new Step(Verb.SET).checked(field, value));
    }

    private Script add(Step step) {
        plan.add(step);
        return this;
    }

    private static Step on(Verb verb, Key region) {
        Limits.require(region == Key.REGION || region == Key.RECEIVE_REGION, region + " is no region");
        return new Step(verb).set(Field.REGION, region);
    }
}
