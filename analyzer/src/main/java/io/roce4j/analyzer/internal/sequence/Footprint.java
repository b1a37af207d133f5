package io.roce4j.analyzer.internal.sequence;

import java.util.Arrays;

/**
 * The objects that a flow's ordinary packets touch. Among thousands of connections they are out of the cache each time,
 * and fetching them all at once takes a fraction of the time of meeting them one by one.
 */
public final class Footprint {
    private static final int MOST = 48;

    private Object[] objects = new Object[MOST / 2];
    private int size;

    public <T> T add(T object) {
        for (int i = 0; i < size; i++) {
            if (objects[i] == object) {
                return object;
            }
        }
        if (size < MOST) {
            objects = size < objects.length ? objects : Arrays.copyOf(objects, MOST);
            objects[size++] = object;
        }
        return object;
    }

    /** For an array that has grown. */
    public <T> T replace(Object old, T object) {
        for (int i = 0; i < size; i++) {
            if (objects[i] == old) {
                objects[i] = object;
                return object;
            }
        }
        return add(object);
    }

    /** Loads the list. The result only keeps the load from being optimized away. */
    int fetchList() {
        return objects.length + (objects[objects.length - 1] == null ? 0 : 1);
    }

    /** Loads the start of each object, by looking at its class. */
    int fetchObjects() {
        int count = 0;
        for (int i = 0; i < size; i++) {
            count += objects[i].getClass() == Footprint.class ? 1 : 0;
        }
        return count;
    }
}
