package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.PlainPackets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Brings plain packets to their lanes. Lanes in use are cached, since a flow is one more wait for memory. */
final class Lanes {
    private static final int SLOT_BITS = 14;
    private static final int SLOTS = 1 << SLOT_BITS;

    /** A cached lane keeps its flows in memory after they have ended. */
    private static final int MOST_STALE = 64;

    private final FlowTable flows;
    private final @Nullable Lane[] cache = new Lane[SLOTS];
    private long removedWhenEmptied;

    Lanes(FlowTable flows) {
        this.flows = flows;
    }

    /** Returns whether a lane took the packet. */
    boolean take(PlainPackets plain, int at) {
        boolean request = Traits.kind(Traits.of(plain.code(at))) <= Traits.READ;
        // QP numbers tend to be consecutive, so leaving them unhashed keeps the slots in use on few cache lines.
        int qp = plain.target(at);
        int hosts = (int) (Address.mix(0, plain.hosts(at)) >>> (Long.SIZE - SLOT_BITS));
        int slot = (hosts + qp + (qp >>> SLOT_BITS) + (request ? 0 : SLOTS / 2)) & (SLOTS - 1);
        Lane lane = cache[slot];
        if (lane == null || !lane.isOpenFor(plain, at, request)) {
            lane = open(plain, at, request);
            if (lane == null) {
                return false;
            }
            cache[slot] = lane;
        }
        return request ? lane.takeRequest(plain, at) : lane.takeResponse(plain, at);
    }

    private @Nullable Lane open(PlainPackets plain, int at, boolean request) {
        if (flows.removed - removedWhenEmptied > MOST_STALE) {
            Arrays.fill(cache, null);
            removedWhenEmptied = flows.removed;
        }
        Flow flow = flows.find(plain, at);
        Lane lane = flow == null ? null : flow.lane(request);
        return lane != null && lane.open() ? lane : null;
    }
}
