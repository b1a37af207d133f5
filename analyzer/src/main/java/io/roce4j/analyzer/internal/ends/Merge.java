package io.roce4j.analyzer.internal.ends;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.agrona.collections.Long2ObjectHashMap;

/** Reads both spools in the order of time, and finds each packet's twin within a window. */
final class Merge {
    private static final int WINDOW = 1 << 19;

    private final ArrayDeque<Seen> window = new ArrayDeque<>();
    private final Long2ObjectHashMap<Seen> latestByIdentity = new Long2ObjectHashMap<>();
    private final Consumer<Seen> judge;

    /** The other end's clock less this one's. It follows the twins, since clocks drift. */
    private long offset;

    Merge(long offset, Consumer<Seen> judge) {
        this.offset = offset;
        this.judge = judge;
    }

    void run(Spool here, Spool there) throws IOException {
        here.rewind();
        there.rewind();
        boolean tookHere = false;
        for (long left = here.packets() + there.packets(); left > 0; left--) {
            long timeHere = here.nextTime();
            long timeThere = there.nextTime();
            timeThere -= timeThere == Long.MAX_VALUE ? 0 : offset;
            tookHere = timeHere == timeThere ? !tookHere : timeHere < timeThere;
            Seen seen = window.size() < WINDOW ? new Seen() : retireOldest();
            (tookHere ? here : there).readInto(seen, tookHere, tookHere ? 0 : offset);
            Seen earlier = latestByIdentity.put(seen.identity(), seen);
            if (earlier != null) {
                earlier.link(seen);
            }
            window.add(seen);
        }
        while (!window.isEmpty()) {
            retireOldest();
        }
    }

    private Seen retireOldest() {
        Seen oldest = window.remove();
        if (oldest.next() == null) {
            latestByIdentity.remove(oldest.identity());
        } else if (oldest.twinFrame() == 0) {
            match(oldest);
        }
        judge.accept(oldest);
        return oldest;
    }

    /** Identical packets, as resends are without IPv4 Identifications, are told apart by their times. */
    private void match(Seen oldest) {
        Seen twin = null;
        Seen rival = null;
        int surplus = 1;
        Seen later = oldest.next();
        for (int steps = 0; later != null && steps < 64; later = later.next(), steps++) {
            if (later.twinFrame() == 0) {
                boolean sameEnd = later.isHere() == oldest.isHere();
                surplus += sameEnd ? 1 : -1;
                rival = sameEnd && rival == null ? later : rival;
                twin = !sameEnd && twin == null ? later : twin;
            }
        }
        if (twin != null && (rival == null || surplus <= 0 || distance(oldest, twin) <= distance(rival, twin))) {
            oldest.match(twin);
            offset += ((oldest.isHere() ? twin.time() - oldest.time() : oldest.time() - twin.time()) - offset) / 1024;
        }
    }

    private static long distance(Seen one, Seen other) {
        return Math.abs(one.alignedTime() - other.alignedTime());
    }
}
