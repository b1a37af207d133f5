package io.roce4j.tools.agent;

import io.roce4j.transport.Resource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The objects of one kind, which a command names by {@code key=number}. */
final class Slots<T extends Resource> {
    private final String key;
    private final Map<Integer, T> objects = new HashMap<>();

    Slots(String key) {
        this.key = key;
    }

    T put(Command command, Supplier<T> maker) {
        int slot = command.slot(key);
        T object = maker.get();
        objects.put(slot, object);
        return object;
    }

    Optional<T> find(Command command) {
        return Optional.ofNullable(objects.get(command.slot(key)));
    }

    T get(Command command) {
        return get(command.slot(key));
    }

    T get(int slot) {
        T object = objects.get(slot);
        if (object == null) {
            throw new IllegalArgumentException("there is no " + key + " " + slot);
        }
        return object;
    }

    void close(Command command) {
        get(command).close();
        objects.remove(command.slot(key));
    }
}
