package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Address;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The R_Keys that connections used. Registrations never show, so this is all that is known of them. */
final class KeyLedger {
    private static final int MOST_KEPT = 65_536;
    private static final int TAGS = 256;

    private final Long2ObjectHashMap<KeyHistory> byKey = new Long2ObjectHashMap<>();
    private final ArrayDeque<KeyHistory> oldestFirst = new ArrayDeque<>();
    private long entered;

    /** The history of a key, begun if there is none. */
    KeyHistory enter(Address responder, int key) {
        KeyHistory known = find(responder, key);
        if (known != null) {
            return known;
        }
        if (oldestFirst.size() == MOST_KEPT) {
            KeyHistory oldest = oldestFirst.remove();
            byKey.remove(idOf(oldest.responder(), oldest.key()));
        }
        KeyHistory history = new KeyHistory(responder, key);
        oldestFirst.add(history);
        byKey.put(idOf(responder, key), history);
        entered++;
        return history;
    }

    @Nullable
    KeyHistory find(Address responder, int key) {
        return byKey.get(idOf(responder, key));
    }

    /** The keys with the same 24-bit index as one, itself included, by tag. */
    List<KeyHistory> tagsOf(Address responder, int key) {
        List<KeyHistory> tags = new ArrayList<>();
        long first = idOf(responder, key & -TAGS);
        for (int tag = 0; tag < TAGS; tag++) {
            KeyHistory history = byKey.get(first ^ tag);
            if (history != null) {
                tags.add(history);
            }
        }
        return tags;
    }

    Collection<KeyHistory> all() {
        return oldestFirst;
    }

    /** One that was forgotten and came again counts twice. */
    long entered() {
        return entered;
    }

    static long idOf(Address responder, int key) {
        return responder.hash() ^ Integer.toUnsignedLong(key);
    }
}
