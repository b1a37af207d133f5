package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Vantage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Packets of one kind that wait, flow by flow, until it is clear where they belong. */
final class Holds {
    private static final long LONGEST = 50 * Vantage.MILLISECOND;
    private static final int MOST_PACKETS = 65_536;

    private final LinkedHashMap<Flow, List<Packet>> oldestFirst = new LinkedHashMap<>();
    private int packets;
    private long deadline = Long.MAX_VALUE;

    boolean has(Flow flow) {
        return packets > 0 && oldestFirst.containsKey(flow);
    }

    /** Returns how many of the flow's now wait. */
    int add(Flow flow, Packet packet) {
        List<Packet> held = oldestFirst.computeIfAbsent(flow, unused -> new ArrayList<>(2));
        held.add(packet.copyWithLink());
        deadline = packets++ == 0 ? packet.time() + LONGEST : deadline;
        return held.size();
    }

    /** The time of the first packet of a flow that has some waiting. */
    long since(Flow flow) {
        return Objects.requireNonNull(oldestFirst.get(flow)).get(0).time();
    }

    List<Packet> take(Flow flow) {
        List<Packet> held = packets == 0 ? null : oldestFirst.remove(flow);
        if (held == null) {
            return List.of();
        }
        packets -= held.size();
        deadline = packets == 0
                ? Long.MAX_VALUE
                : oldestFirst.values().iterator().next().get(0).time() + LONGEST;
        return held;
    }

    /** The flow whose packets may wait no longer, if any. */
    @Nullable
    Flow overdue(long now) {
        return packets > 0 && (now > deadline || packets > MOST_PACKETS)
                ? oldestFirst.keySet().iterator().next()
                : null;
    }
}
