package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Address;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;

/** The R_Keys that one shard's connections used. Registrations never show, so this is all that is known of them. */
final class KeyLedger {
    private static final int MOST_KEPT = 16_384;

    /** By responder and 24-bit index, the keys that differ in their tag. */
    private final Long2ObjectHashMap<List<KeyHistory>> byIndex = new Long2ObjectHashMap<>();

    private final ArrayDeque<Long> oldestFirst = new ArrayDeque<>();
    private int kept;
    private long forgotten;

    /** The history of a key, begun if there is none. */
    KeyHistory history(Address responder, int key) {
        for (KeyHistory history : tagsOf(responder, key)) {
            if (history.key() == key) {
                return history;
            }
        }
        while (kept >= MOST_KEPT) {
            int tags = Objects.requireNonNull(
                            byIndex.remove(oldestFirst.remove().longValue()))
                    .size();
            kept -= tags;
            forgotten += tags;
        }
        long slot = slotOf(responder, key);
        List<KeyHistory> tags = byIndex.get(slot);
        if (tags == null) {
            tags = new ArrayList<>(1);
            byIndex.put(slot, tags);
            oldestFirst.add(slot);
        }
        kept++;
        tags.add(new KeyHistory(responder, key));
        return tags.get(tags.size() - 1);
    }

    /** The keys with the same index as one, itself included. */
    List<KeyHistory> tagsOf(Address responder, int key) {
        return byIndex.getOrDefault(slotOf(responder, key), List.of());
    }

    Collection<List<KeyHistory>> all() {
        return byIndex.values();
    }

    long forgotten() {
        return forgotten;
    }

    static long slotOf(Address responder, int key) {
        return (responder.hash() & ~0xFF_FFFFL) | (key >>> Byte.SIZE);
    }
}
