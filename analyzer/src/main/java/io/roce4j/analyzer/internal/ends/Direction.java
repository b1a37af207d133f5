package io.roce4j.analyzer.internal.ends;

import io.roce4j.analyzer.internal.decode.Address;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One direction between two hosts, as the two captures saw it. */
final class Direction {
    private final int index;
    private final Address source;
    private final Address destination;
    private long surplusHere;
    private @Nullable Long delay;
    private boolean hereFirst;
    private int back = -1;

    Direction(int index, Address source, Address destination) {
        this.index = index;
        this.source = source;
        this.destination = destination;
    }

    int index() {
        return index;
    }

    Address source() {
        return source;
    }

    Address destination() {
        return destination;
    }

    /** The index of the opposite direction, or -1. */
    int back() {
        return back;
    }

    /** How much later the other end's clock shows its packets; null if its hosts appear in only one capture. */
    @Nullable
    Long delay() {
        return delay;
    }

    boolean passesHereFirst() {
        return hereFirst;
    }

    void count(boolean here) {
        surplusHere += here ? 1 : -1;
    }

    /** The direction that leaves from this end takes longer to show at the other than the direction that arrives. */
    void orient(@Nullable Direction opposite, Map<Integer, Long> delays) {
        back = opposite == null ? -1 : opposite.index;
        Long own = delays.get(index);
        Long ofBack = delays.get(back);
        delay = own != null ? own : ofBack;
        hereFirst = (own != null && ofBack != null && !own.equals(ofBack)) ? own > ofBack : surplusHere >= 0;
    }
}
