package io.roce4j.transport.internal.engine;

import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Resource;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The async events that wait to be read. Those of an object go when it is closed, so that they do not keep it alive. */
public final class Events {
    private final Map<Long, AsyncEvent> bySerial = new LinkedHashMap<>();
    private final Map<Resource, ArrayDeque<Long>> serialsBySource = new HashMap<>();
    public final Watch<AsyncEvent> watch = new Watch<>(this::poll);
    private long added;

    /** Returns the number of events. */
    public int size() {
        return bySerial.size();
    }

    /** Removes and returns the oldest event, or null. */
    public @Nullable AsyncEvent poll() {
        Iterator<AsyncEvent> oldest = bySerial.values().iterator();
        if (!oldest.hasNext()) {
            return null;
        }
        AsyncEvent event = oldest.next();
        oldest.remove();
        serialsBySource.computeIfPresent(event.source(), (source, serials) -> {
            serials.removeFirst();
            return serials.isEmpty() ? null : serials;
        });
        return event;
    }

    /** Removes and returns all events, oldest first. */
    public List<AsyncEvent> drain() {
        List<AsyncEvent> all = List.copyOf(bySerial.values());
        bySerial.clear();
        serialsBySource.clear();
        return all;
    }

    void add(AsyncEvent event) {
        serialsBySource
                .computeIfAbsent(event.source(), source -> new ArrayDeque<>(2))
                .addLast(added);
        bySerial.put(added++, event);
        watch.signal();
    }

    void forget(Resource source) {
        ArrayDeque<Long> serials = serialsBySource.remove(source);
        if (serials != null) {
            serials.forEach(bySerial::remove);
        }
    }
}
