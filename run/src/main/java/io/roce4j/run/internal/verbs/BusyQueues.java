package io.roce4j.run.internal.verbs;

import java.util.ArrayList;
import java.util.List;

/** The send queues that were posted to a moment ago. The device looks at them in every turn, so posting needs no system call. */
public final class BusyQueues {
    private static final long IDLE_NANOS = 100_000;

    private final List<RingQueuePair> queues = new ArrayList<>();

    public boolean isEmpty() {
        return queues.isEmpty();
    }

    /** Takes what was posted, and tells whether there was anything. */
    public boolean takePosts() {
        boolean any = false;
        long now = queues.isEmpty() ? 0 : System.nanoTime();
        for (int i = queues.size() - 1; i >= 0; i--) {
            RingQueuePair pair = queues.get(i);
            if (pair.takePosts()) {
                pair.lastPost = now;
                any = true;
            } else if (now - pair.lastPost > IDLE_NANOS) {
                queues.remove(i);
                pair.doorbell.setPolled(false);
                any |= pair.takePosts();
            }
        }
        return any;
    }

    void add(RingQueuePair pair) {
        pair.lastPost = System.nanoTime();
        if (!pair.doorbell.isPolled()) {
            pair.doorbell.setPolled(true);
            queues.add(pair);
        }
    }

    void remove(RingQueuePair pair) {
        if (pair.doorbell.isPolled()) {
            pair.doorbell.setPolled(false);
            queues.remove(pair);
        }
    }
}
