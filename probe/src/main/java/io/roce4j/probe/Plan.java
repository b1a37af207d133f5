package io.roce4j.probe;

import io.roce4j.probe.internal.QpSetup;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What a {@link Script} has recorded: the set-up, the steps, and where things lie in the target's memory. */
final class Plan {
    /** Bytes around the region and each receive that nothing may touch. */
    static final int GUARD = 64;

    static final int REGION_OFFSET = GUARD;
    static final int REGION_MTUS = 4;

    /** What becomes of the QP. Without an agent, cases run in this order. */
    enum Fate {
        SURVIVES,
        MAY_END,
        ENDS
    }

    final List<Consumer<CaseRun>> steps = new ArrayList<>();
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
    boolean sharedQueue;
    boolean stayInRtr;
    boolean bindThroughOtherQp;
    boolean needsAgent;
    boolean ignoreTheRest;
    Fate fate = Fate.SURVIVES;

    Plan(int mtu) {
        this.mtu = mtu;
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

    QpSetup qpSetup(int probeQp) {
        return new QpSetup(
                type, 0, sharedQueue, completions, mtu, probeQp, firstPsn, qpAccess, readDepth, rnrTimer, stayInRtr);
    }
}
