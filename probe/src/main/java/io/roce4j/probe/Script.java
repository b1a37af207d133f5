package io.roce4j.probe;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Limits;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Consumer;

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
    private static final int MOST_BYTES = 1 << 20;
    private static final int MOST_RECEIVES = 1024;

    private final Plan plan;

    Script(Plan plan) {
        this.plan = plan;
    }

    Plan plan() {
        return plan;
    }

    /** The path MTU in bytes. */
    public int mtu() {
        return plan.mtu;
    }

    /** Sets up a QP of this type. */
    public Script transport(QpType type) {
        return setUp(() -> plan.type = type);
    }

    /** Sets up this path MTU in place of the target's. */
    public Script pathMtu(int bytes) {
        return setUp(() -> plan.mtu = Mtu.require(bytes));
    }

    /** Sets up the real PSN behind the script's PSN 0. */
    public Script firstPsn(int psn) {
        plan.choosesPsn = true;
        return setUp(() -> plan.firstPsn = psn & Psn.MASK);
    }

    /** Sets up the QP with only these rights. */
    public Script qpAccess(Access... rights) {
        return setUp(() -> plan.qpAccess = setOf(rights));
    }

    /** Sets up {@code max_dest_rd_atomic}, which is otherwise 4. */
    public Script readDepth(int depth) {
        Limits.check("a READ depth", depth, 0, 128);
        return setUp(() -> plan.readDepth = depth);
    }

    /** Sets up {@code min_rnr_timer}. */
    public Script rnrTimer(int code) {
        Limits.check("an RNR timer code", code, 0, 31);
        return setUp(() -> plan.rnrTimer = code);
    }

    /** Sets up the QP with a shared receive queue. */
    public Script sharedReceiveQueue() {
        return setUp(() -> plan.sharedQueue = true);
    }

    /** Sets up a completion queue of this size. */
    public Script completionQueueSize(int entries) {
        Limits.check("a completion queue's size", entries, 1, 4096);
        return setUp(() -> plan.completions = entries);
    }

    /** Leaves a connected QP in RTR. */
    public Script stayInRtr() {
        return setUp(() -> plan.stayInRtr = true);
    }

    /** Sets up a region of this length, up to 1 MiB. */
    public Script regionLength(int bytes) {
        Limits.check("a region's length", bytes, 1, MOST_BYTES);
        return setUp(() -> plan.chosenRegionLength = bytes);
    }

    /** Sets up the region with only these rights. */
    public Script regionAccess(Access... rights) {
        return setUp(() -> plan.regionAccess = setOf(rights));
    }

    /** Sets up the region in another PD than the QP. */
    public Script regionInOtherPd() {
        return setUp(() -> plan.regionDomain = 1);
    }

    /** Has binds go through a second QP of the same PD. */
    public Script bindThroughOtherQp() {
        return setUp(() -> plan.bindThroughOtherQp = true);
    }

    /** Posts a receive. Receives are numbered from 0, and a case may post 1,024. */
    public Script postReceive(int length) {
        int receive = plan.receiveLengths.size();
        Limits.check("the number of receives", receive + 1L, 1, MOST_RECEIVES);
        Limits.check("a receive's length", length, 0, MOST_BYTES / 8);
        plan.receiveLengths.add(length);
        Limits.check(
                "the size of all receives",
                plan.receiveLengths.stream().mapToLong(each -> each).sum(),
                0,
                8L * MOST_BYTES);
        return verb(run -> run.postReceive(receive));
    }

    /** Binds the case's window, as type 2, to a range of the region. */
    public Script bindWindow(int offset, int length, Access... rights) {
        return verb(run -> run.bind(WindowType.TYPE_2B, offset, length, setOf(rights)));
    }

    /** Binds the case's window, as type 1, to a range of the region. */
    public Script bindType1Window(int offset, int length, Access... rights) {
        return verb(run -> run.bind(WindowType.TYPE_1, offset, length, setOf(rights)));
    }

    /** Invalidates the type 2 window with a local request. */
    public Script invalidateWindow() {
        return verb(CaseRun::invalidateWindow);
    }

    /** Deallocates the window. */
    public Script deallocateWindow() {
        return verb(CaseRun::deallocateWindow);
    }

    /** Re-registers one of the two regions with these rights, in the QP's PD. */
    public Script reregister(Key region, Access... rights) {
        return verb(run -> run.reregister(region, 0, setOf(rights)));
    }

    /** Re-registers one of the two regions to another PD, with the rights that it was set up with. */
    public Script moveToOtherPd(Key region) {
        return verb(
                run -> run.reregister(region, 1, region == Key.REGION ? plan.regionAccess : setOf(Access.LOCAL_WRITE)));
    }

    /** Closes one of the two regions. */
    public Script deregister(Key region) {
        return verb(run -> run.deregister(region));
    }

    /** Moves the QP to RESET or ERR. */
    public Script moveTo(QpState state) {
        return verb(run -> run.moveTo(state));
    }

    /** Sends a packet. */
    public Script inject(int psn, Packet packet) {
        packet.needs(plan.type).forEach(plan::need);
        plan.injections.add(new Plan.Injection(psn, packet, plan.waited, plan.line));
        return step(run -> run.inject(psn, packet));
    }

    /** Sends a packet and expects its ACK. */
    public Script accept(int psn, Packet packet) {
        return inject(psn, packet).expect(Reply.ack(psn));
    }

    /** Says that the payload injected last is stored at this offset of the region. */
    public Script landsAt(int offset) {
        return step(run -> run.lands(Plan.REGION_OFFSET + offset, Integer.MAX_VALUE, true));
    }

    /** Says that the payload injected last may or may not be stored at this offset of the region. */
    public Script mayLandAt(int offset) {
        return step(run -> run.lands(Plan.REGION_OFFSET + offset, Integer.MAX_VALUE, false));
    }

    /** Says that the payload injected last is stored at this offset of a receive. */
    public Script landsInReceive(int receive, int offset) {
        return inReceive(receive, offset, true);
    }

    /** Says that as much of the payload injected last as fits may be stored at this offset of a receive. */
    public Script mayLandInReceive(int receive, int offset) {
        return inReceive(receive, offset, false);
    }

    private Script inReceive(int receive, int offset, boolean surely) {
        Limits.check("the number of a posted receive", receive, 0, plan.receiveLengths.size() - 1L);
        int room = plan.receiveLengths.get(receive) - offset;
        return step(run -> run.lands(plan.receiveOffset(receive) + offset, room, surely));
    }

    /** Says that a range of the region may hold anything. */
    public Script mayChange(int offset, int length) {
        return step(run -> run.memory().forget(Plan.REGION_OFFSET + offset, length));
    }

    /** Says that the 8 bytes at this offset end up as {@code value}, in either byte order. */
    public Script wordBecomes(int offset, long value) {
        return step(run -> run.memory().expectWord(Plan.REGION_OFFSET + offset, value));
    }

    /** Expects the next reply. */
    public Script expect(Reply reply) {
        return step(run -> run.expect(reply));
    }

    /** Expects the next reply, and then the QP in ERR. */
    public Script expectFatal(Reply reply) {
        return expect(reply).expectQpError();
    }

    /** Expects every response to a READ, with the bytes that this range of the region should hold by now. */
    public Script expectRead(int psn, int offset, int length) {
        return step(run -> run.expectRead(psn, offset, length, false));
    }

    /** Like {@link #expectRead}, but the responses may also start with Middle or Last. */
    public Script expectResumedRead(int psn, int offset, int length) {
        return step(run -> run.expectRead(psn, offset, length, true));
    }

    /** Expects the oldest receive to complete. */
    public Script expectCompletion(Completed completion) {
        return verb(run -> run.expectCompletion(completion));
    }

    /** Expects an async event. Other events never fail a case. */
    public Script expectEvent(AsyncEvent.Type type) {
        return verb(run -> run.expectEvent(type));
    }

    /** Expects the QP in ERR. */
    public Script expectQpError() {
        plan.fate = Plan.Fate.ENDS;
        return step(CaseRun::expectQpError);
    }

    /** Lets the QP end in ERR or stay up. */
    public Script mayEndQp() {
        plan.fate = Plan.Fate.MAY_END;
        return this;
    }

    /** Lets replies and completions be left over after the last line. */
    public Script ignoreTheRest() {
        plan.ignoreTheRest = true;
        return this;
    }

    /**
     * Runs the case on a remote peer only with {@link Target#allowDangerous}. Undefined opcodes, cut packets, ranges that
     * wrap, a payload behind a RETH length of 0 and the invalidation of a free window are held back without this.
     */
    public Script endangersKernel() {
        plan.steps.add(0, new Plan.Step(CaseRun::requireDangerAllowed, plan.line));
        plan.need(Need.DANGEROUS);
        return this;
    }

    Script setUp(Runnable change) {
        if (!plan.steps.isEmpty()) {
            throw new IllegalStateException("a script's set-up comes before its first step");
        }
        change.run();
        plan.need(Need.AGENT);
        return this;
    }

    private Script verb(Consumer<CaseRun> step) {
        plan.need(Need.AGENT);
        return step(step);
    }

    private Script step(Consumer<CaseRun> step) {
        plan.add(step);
        return this;
    }

    private static Set<Access> setOf(Access... rights) {
        Set<Access> set = EnumSet.noneOf(Access.class);
        Collections.addAll(set, rights);
        return set;
    }
}
