package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.Resource;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** The objects of one kind in one context, by the numbers that the program knows them by. */
final class Handles<T extends Resource> {
    /** Unique over all contexts, so that the preloaded library can remember a queue pair by its handle alone. */
    private static final AtomicInteger LAST = new AtomicInteger();

    private final String kind;
    private final int limit;
    private final Map<Integer, T> objects = new HashMap<>();

    Handles(String kind, int limit) {
        this.kind = kind;
        this.limit = limit;
    }

    /** Creates an object if there is room, and returns its handle, which is never 0. */
    int add(Supplier<T> create) {
        if (objects.size() == limit) {
            throw new Errno(Errno.ENOMEM, "a context holds at most " + limit + " of the kind " + kind);
        }
        int handle;
        do {
            handle = LAST.incrementAndGet() & Integer.MAX_VALUE;
        } while (handle == 0 || objects.containsKey(handle));
        objects.put(handle, create.get());
        return handle;
    }

    T get(int handle) {
        T object = objects.get(handle);
        if (object == null) {
            throw new Errno(Errno.EINVAL, "there is no such " + kind);
        }
        return object;
    }

    /** Closes an object, unless it refuses, and returns it. */
    T close(int handle) {
        T object = get(handle);
        object.close();
        objects.remove(handle);
        return object;
    }

    Collection<T> all() {
        return objects.values();
    }

    void closeAll() {
        objects.values().forEach(Resource::close);
        objects.clear();
    }
}
