package io.roce4j.analyzer.internal.spent;

import io.roce4j.analyzer.internal.decode.LinkData;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * The pause frames of a capture, and whose packets they hold. They may be added ahead of the packets around them,
 * so a port counts only from the time of its first frame on, and the answers do not depend on how far ahead they are.
 */
public final class PauseLog {
    /** They take 64 bytes each. */
    static final int MOST_FRAMES = 1 << 18;

    private static final int MOST_MACS = 1 << 16;

    private final Long2ObjectHashMap<Holds> byPortAndPriority = new Long2ObjectHashMap<>();
    private final Queue<Holds> news = new ArrayDeque<>();
    private long frames;
    private final Long2ObjectHashMap<List<Holds>> byPort = new Long2ObjectHashMap<>();
    private final LongHashSet hostMacs = new LongHashSet();
    private final LongHashSet switchPorts = new LongHashSet();
    private long onlySwitchPort = Long.MIN_VALUE;

    /** Takes what a frame says of one priority, or of {@link Holds#WHOLE_LINK}. */
    public void add(long mac, int priority, long time, int quanta) {
        long key = (mac << 4) | priority;
        Holds holds = byPortAndPriority.get(key);
        if ((holds == null && quanta == 0) || ++frames > MOST_FRAMES) {
            return;
        }
        if (holds != null) {
            holds.add(time, quanta);
            return;
        }
        holds = new Holds(mac, priority, time);
        holds.add(time, quanta);
        byPortAndPriority.put(key, holds);
        news.add(holds);
    }

    /** Notes the addresses of a flow. Pauses from any other come from a switch. */
    void noteFlow(LinkData link) {
        for (long mac : new long[] {link.sourceMac(), link.destinationMac()}) {
            if (mac >= 0 && hostMacs.size() < MOST_MACS && hostMacs.add(mac) && switchPorts.remove(mac)) {
                countSwitchPorts();
            }
        }
    }

    /** Whether any port has paused before a time. */
    public boolean hasAnyBefore(long time) {
        while (!news.isEmpty() && news.element().firstTime < time) {
            Holds holds = news.remove();
            byPort.computeIfAbsent(holds.mac, unused -> new ArrayList<>(1)).add(holds);
            if (!hostMacs.contains(holds.mac) && switchPorts.add(holds.mac)) {
                countSwitchPorts();
            }
        }
        return !byPort.isEmpty();
    }

    private void countSwitchPorts() {
        onlySwitchPort = switchPorts.size() == 1 ? switchPorts.iterator().nextValue() : Long.MIN_VALUE;
    }

    /** The pauses that hold a flow's packets on their way to one of its addresses, or else those of the only switch port. */
    @Nullable
    Holds towards(long mac, LinkData link, int dscp) {
        List<Holds> port = byPort.get(byPort.containsKey(mac) ? mac : onlySwitchPort);
        if (port == null) {
            return null;
        }
        // Without a tag, switches commonly take the priority from the DSCP's upper bits.
        int priority = link.vlan() < 0 ? dscp >> 3 : link.priority();
        for (Holds holds : port) {
            if (holds.priority == priority || holds.priority == Holds.WHOLE_LINK) {
                return holds;
            }
        }
        return link.vlan() < 0 && dscp != 0 && port.size() == 1 ? port.get(0) : null;
    }

    /** Why some pauses are not in the split; null if all are. */
    @Nullable
    String doubt() {
        hasAnyBefore(Long.MAX_VALUE);
        if (frames > MOST_FRAMES) {
            return "only the first " + MOST_FRAMES + " pause frames are counted";
        }
        return switchPorts.size() > 1 ? "nothing shows whom the pauses of several switch ports held" : null;
    }
}
