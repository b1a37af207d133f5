package io.roce4j.analyzer.internal.sequence;

import java.util.ArrayDeque;

/** Instances that no window needs at the moment. The last one given is taken first, as it is still in the cache. */
final class SpareMessages {
    private static final int MOST = 4096;

    private final ArrayDeque<Message> spares = new ArrayDeque<>();

    Message take() {
        return spares.isEmpty() ? new Message() : spares.pop();
    }

    void give(Message message) {
        if (spares.size() < MOST) {
            spares.push(message);
        }
    }
}
