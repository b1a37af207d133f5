package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.os.Libc;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** The objects of one kind in one context, by the numbers that the program knows them by. */
final class Handles<T extends Resource> {
    /** Counts over all contexts, so that a stale handle, or one of another kind or context, names nothing. */
    private static final AtomicInteger LAST = new AtomicInteger();

    private final String kind;
    private final int limit;
    private final Map<Integer, Held<T>> bySlot = new HashMap<>();

    private record Held<T>(int handle, T object, Stack created) {}

    /** Creates room for {@code limit} objects, which is a power of two. */
    Handles(String kind, int limit) {
        this.kind = kind;
        this.limit = limit;
    }

    /** Creates an object if there is room, and returns its handle, which is never 0. */
    int add(Command call, IntFunction<T> create) {
        if (bySlot.size() == limit) {
            throw new Errno(Libc.ENOMEM, "a context holds at most " + limit + " of the kind " + kind);
        }
        int handle;
        do {
            handle = LAST.incrementAndGet() & Integer.MAX_VALUE;
        } while (handle == 0 || bySlot.containsKey(slotOf(handle)));
        bySlot.put(slotOf(handle), new Held<>(handle, create.apply(handle), call.stack()));
        return handle;
    }

    /** Returns a number below the limit that no other handle here has. */
    int slotOf(int handle) {
        return handle & (limit - 1);
    }

    T get(int handle) {
        return held(handle).object;
    }

    /** Returns where the object was created. */
    Stack creationOf(int handle) {
        return held(handle).created;
    }

    String kind() {
        return kind;
    }

    int size() {
        return bySlot.size();
    }

    /** Returns where the oldest object was created. */
    Stack firstCreation() {
        return bySlot.values().stream()
                .min(Comparator.comparingInt(Held::handle))
                .orElseThrow()
                .created;
    }

    private Held<T> held(int handle) {
        Held<T> held = bySlot.get(slotOf(handle));
        if (held == null || held.handle != handle) {
            throw new Errno(Libc.ENOENT, "there is no such " + kind);
        }
        return held;
    }

    /** Closes an object, unless it refuses, and returns it. */
    T close(int handle) {
        T object = get(handle);
        object.close();
        bySlot.remove(slotOf(handle));
        return object;
    }

    List<T> all() {
        return bySlot.values().stream().map(Held::object).toList();
    }

    void closeAll() {
        all().forEach(Resource::close);
        bySlot.clear();
    }
}
