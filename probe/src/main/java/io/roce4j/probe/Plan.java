package io.roce4j.probe;

import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Retries;
import io.roce4j.probe.internal.script.ScriptError;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link Script} has recorded: the set-up, the steps, and where things lie in the target's memory. */
final class Plan {
    /** Bytes around the region and each receive that nothing may touch. */
    static final int GUARD = 64;

    static final int REGION_OFFSET = GUARD;
    static final int REGION_MTUS = FixedDevice.REGION_MTUS;

    /** What becomes of the QP. Without an agent, cases run in this order. */
    enum Fate {
        SURVIVES,
        MAY_END,
        ENDS
    }

    /** A step, and the line of a script file that it comes from. */
    record Step(Consumer<CaseRun> action, @Nullable SourceLine line) {}

    /** A packet, and the time that the script has let pass before it. */
    record Injection(
            int psn, Packet packet, long nanos, @Nullable SourceLine line) {}

    private static final int MOST_STEPS = 200_000;

    final List<Step> steps = new ArrayList<>();
    final List<Injection> injections = new ArrayList<>();
    private final Set<Need> needs = EnumSet.noneOf(Need.class);
    private final Retries targetRetries;

    @Nullable
    SourceLine line;

    Retries retries = Retries.NOT_GIVEN;
    long waited;
    int posted;
    final List<Integer> receiveLengths = new ArrayList<>();
    QpType type = QpType.RC;
    int mtu;
    int firstPsn = 0x123456;
    Set<Access> qpAccess = EnumSet.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
    Set<Access> regionAccess = EnumSet.of(
            Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.WINDOW_BIND);
    int regionDomain;
    int chosenRegionLength;
    int readDepth = 4;
    int rnrTimer = 1;
    int completions = 64;
    boolean choosesPsn;
    boolean sharedQueue;
    boolean stayInRtr;
    boolean bindThroughOtherQp;

    boolean ignoreTheRest;
    Fate fate = Fate.SURVIVES;

    Plan(int mtu, Retries targetRetries) {
        this.mtu = mtu;
        this.targetRetries = targetRetries;
    }

    static Plan of(ProbeCase probeCase, int mtu, Retries targetRetries) {
        Plan plan = new Plan(mtu, targetRetries);
        try {
            probeCase.script().accept(new Script(plan));
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw faulty(probeCase, e);
        }
        return plan;
    }

    static IllegalArgumentException faulty(ProbeCase probeCase, RuntimeException cause) {
        return cause instanceof ScriptError located
                ? located
                : new IllegalArgumentException("case " + probeCase.name() + ": " + cause.getMessage(), cause);
    }

    void add(Consumer<CaseRun> action) {
        Limits.check("the number of steps", steps.size() + 1L, 1, MOST_STEPS);
        steps.add(new Step(action, line));
    }

    void need(Need need) {
        needs.add(need);
    }

    Set<Need> needs() {
        Set<Need> all = EnumSet.copyOf(needs);
        if (!all.contains(Need.REQUESTER)) {
            all.add(Need.RESPONDER);
        }
        if (fate != Fate.SURVIVES && !all.contains(Need.AGENT)) {
            all.add(Need.RESET);
        }
        return all;
    }

    Retries retries() {
        return retries.or(targetRetries).or(Retries.USUAL);
    }

    int regionLength() {
        return chosenRegionLength > 0 ? chosenRegionLength : REGION_MTUS * mtu;
    }

    int receiveOffset(int receive) {
        int offset = REGION_OFFSET + ((Math.max(regionLength(), REGION_MTUS * mtu) + 7) & ~7) + GUARD;
        for (int length : receiveLengths.subList(0, receive)) {
            offset += length + GUARD;
        }
        return offset;
    }

    int memoryLength() {
        return receiveOffset(receiveLengths.size()) + GUARD;
    }

    /** The requester's timer is off unless the case is about it, so that a slow probe draws no resends. */
    QpSetup qpSetup(int probeQp) {
        Retries chosen = retries();
        boolean timed = needs.contains(Need.ACK_TIMEOUT) || retries.timeout() != Retries.UNKNOWN;
        return new QpSetup(
                type,
                0,
                sharedQueue,
                completions,
                mtu,
                probeQp,
                firstPsn,
                qpAccess,
                readDepth,
                rnrTimer,
                stayInRtr,
                Math.max(1, receiveLengths.size()),
                new Retries(timed ? chosen.timeout() : 0, chosen.count(), chosen.rnrCount()));
    }
}
