package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Address;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The R_Keys that one shard's connections used. Registrations never show, so this is all that is known of them. */
final class KeyLedger {
    private static final int MOST_KEPT = 16_384;

    /** By responder and 24-bit index, the keys that differ in their tag. */
    private final Long2ObjectHashMap<List<KeyHistory>> byIndex = new Long2ObjectHashMap<>();

    /** Storage goes through all 256 tags of an index, too many to search for each command. */
    private final Long2ObjectHashMap<KeyHistory> byKey = new Long2ObjectHashMap<>();

    private final ArrayDeque<Long> oldestFirst = new ArrayDeque<>();
    private long forgotten;

    /** The history of a key, begun if there is none. */
    KeyHistory history(Address responder, int key) {
        KeyHistory known = find(responder, key);
        if (known != null) {
            return known;
        }
        while (byKey.size() >= MOST_KEPT) {
            for (KeyHistory old :
                    Objects.requireNonNull(byIndex.remove(oldestFirst.remove().longValue()))) {
                byKey.remove(idOf(old.responder(), old.key()));
                forgotten++;
            }
        }
        long slot = slotOf(responder, key);
        List<KeyHistory> tags = byIndex.get(slot);
        if (tags == null) {
            tags = new ArrayList<>(1);
            byIndex.put(slot, tags);
            oldestFirst.add(slot);
        }
        KeyHistory history = new KeyHistory(responder, key);
        tags.add(history);
        byKey.put(idOf(responder, key), history);
        return history;
    }

    @Nullable
    KeyHistory find(Address responder, int key) {
        return byKey.get(idOf(responder, key));
    }

    /** The keys with the same index as one, itself included. */
    List<KeyHistory> tagsOf(Address responder, int key) {
        return byIndex.getOrDefault(slotOf(responder, key), List.of());
    }

    Collection<KeyHistory> all() {
        return byKey.values();
    }

    long forgotten() {
        return forgotten;
    }

    static long idOf(Address responder, int key) {
        return responder.hash() ^ Integer.toUnsignedLong(key);
    }

    static long slotOf(Address responder, int key) {
        return (responder.hash() & ~0xFF_FFFFL) | (key >>> Byte.SIZE);
    }
}
