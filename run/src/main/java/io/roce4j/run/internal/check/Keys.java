package io.roce4j.run.internal.check;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.RemoteMemory;
import io.roce4j.transport.internal.os.Libc;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The regions and windows of one device, with the calls that made and ended them. */
public final class Keys {
    private static final int TAG_BITS = 8;
    private static final int REMEMBERED = 1 << 12;

    /** A window's tag changes, so keys are held by the rest. */
    private final Map<Integer, Key> live = new HashMap<>();

    private final Map<Integer, Ended> ended = new Recent<>(REMEMBERED);

    /** A region or window. */
    public static final class Key {
        public final RemoteMemory memory;
        /** The call that gave it its present range and rights. */
        Mistake.Call made;

        ProcessMemory.@Nullable Range pages;

        private Key(RemoteMemory memory, Mistake.Call made) {
            this.memory = memory;
            this.made = made;
        }

        /** Notes that a region was registered, or registered anew, over {@code range}. */
        public void register(ProcessMemory.Range range, Stack stack) {
            pages = range;
            made = new Mistake.Call("registered", stack);
        }

        void onBind(Stack stack) {
            made = new Mistake.Call("bound", stack);
        }

        String describe() {
            return (memory instanceof MemoryWindow ? "the window" : "the region") + " of " + memory.length()
                    + " bytes at 0x" + Long.toHexString(memory.address());
        }
    }

    record Ended(int key, String description, Mistake.Call call, Mistake.Call made) {}

    /** Adds a new region or window. */
    public Key add(RemoteMemory memory, Stack stack) {
        Key key = new Key(memory, new Mistake.Call("allocated", stack));
        live.put(memory.rkey() >>> TAG_BITS, key);
        return key;
    }

    /** Notes that a region or window was closed. */
    public void remove(RemoteMemory memory, Stack stack) {
        Key key = live.remove(memory.rkey() >>> TAG_BITS);
        if (key != null) {
            String role = memory instanceof MemoryWindow ? "deallocated" : "deregistered";
            ended.put(
                    memory.rkey() >>> TAG_BITS,
                    new Ended(memory.rkey(), key.describe(), new Mistake.Call(role, stack), key.made));
        }
    }

    /** Returns the region or window that {@code key} names, whatever its tag, or throws EINVAL. */
    public <T extends RemoteMemory> T find(Class<T> kind, int key) {
        Key found = at(key);
        if (found == null || !kind.isInstance(found.memory)) {
            throw new Errno(Libc.EINVAL, "the key 0x" + Integer.toHexString(key) + " names no " + kind.getSimpleName());
        }
        return kind.cast(found.memory);
    }

    static boolean haveOneIndex(int key, int other) {
        return key >>> TAG_BITS == other >>> TAG_BITS;
    }

    @Nullable
    Key at(int key) {
        return live.get(key >>> TAG_BITS);
    }

    @Nullable
    Ended endedAt(int key) {
        return ended.get(key >>> TAG_BITS);
    }

    Optional<Key> regionOf(ProcessMemory.Range pages) {
        return live.values().stream().filter(key -> pages.equals(key.pages)).findFirst();
    }
}
