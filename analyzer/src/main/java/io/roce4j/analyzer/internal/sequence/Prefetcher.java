package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;

/** Brings the state of the connections that are next in a queue into the cache, level by level so that the misses overlap. */
public final class Prefetcher {
    /** The state of so many packets' connections still fits the cache when their turn comes. */
    public static final int PACKETS = 48;

    private final Footprint[] footprints = new Footprint[2 * PACKETS];

    @SuppressWarnings("UnusedVariable") // It keeps the loads from being optimized away.
    private int sum;

    /** Another core may have decoded them. */
    public void fetch(Packet[] queue, int from, int to) {
        long loaded = 0;
        for (int i = from; i < to; i++) {
            Packet packet = queue[i];
            loaded += packet.flags() + packet.time() + packet.dmaLength() + packet.remoteKey();
        }
        sum += (int) loaded;
    }

    public void fetch(Sequencer[] queue, int from, int to) {
        int count = 0;
        for (int i = from; i < to; i++) {
            Sequencer flow = queue[i];
            Sequencer peer = flow.peer();
            if (i == from || (flow != queue[i - 1] && peer != queue[i - 1])) {
                footprints[count++] = flow.footprint();
                footprints[count] = (peer == null ? flow : peer).footprint();
                count++;
            }
        }
        int loaded = 0;
        for (int i = 0; i < count; i++) {
            loaded += footprints[i].fetchList();
        }
        for (int i = 0; i < count; i++) {
            loaded += footprints[i].fetchObjects();
        }
        sum += loaded;
    }
}
