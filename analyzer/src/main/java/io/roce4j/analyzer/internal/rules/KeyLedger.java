package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The R_Keys that connections used. Registrations never show, so this is all that is known of them. It has a row for
 * each key and kind of use, in two generations: when the newer is full, the older is forgotten.
 */
final class KeyLedger {
    private static final int MOST_ROWS = 65_536;
    private static final int MOST_WAITING = 64;
    private static final int TAGS = 256;

    /** No SEND uses a key, so its kind stands for an invalidation. */
    private static final Kind INVALIDATION = Kind.SEND;

    private static final Kind[] KINDS = Kind.values();
    private static final int ID = 0;
    private static final int KEY_AND_KIND = 1;
    private static final int START = 2;
    private static final int LAST = 3;
    private static final int COUNT = 4;
    private static final int FRAME = 5;
    private static final int WORDS = 6;

    /** Open addressing by responder and key, at most half full. */
    private static final class Table {
        private final long[] words;
        private final Address[] responders;
        private int rows;

        Table(int slots) {
            words = new long[WORDS * slots];
            responders = new Address[slots];
        }

        int first(long id) {
            return WORDS * ((int) (Address.mix(0, id) >>> 40) & (responders.length - 1));
        }

        int next(int at) {
            return at + WORDS == words.length ? 0 : at + WORDS;
        }

        boolean isUsed(int at) {
            return words[at + COUNT] != 0;
        }

        /** Adds a row from elsewhere. */
        void add(Address responder, long[] from, int row) {
            long id = from[row + ID];
            long keyAndKind = from[row + KEY_AND_KIND];
            int at = first(id);
            while (isUsed(at) && (words[at + ID] != id || words[at + KEY_AND_KIND] != keyAndKind)) {
                at = next(at);
            }
            if (!isUsed(at)) {
                rows++;
                responders[at / WORDS] = responder;
                words[at + ID] = id;
                words[at + KEY_AND_KIND] = keyAndKind;
                words[at + START] = from[row + START];
            }
            words[at + START] = KeyHistory.lower(from[row + START], words[at + START]);
            words[at + LAST] = KeyHistory.higher(from[row + LAST], words[at + LAST]);
            words[at + COUNT] += from[row + COUNT];
            words[at + FRAME] = Math.max(from[row + FRAME], words[at + FRAME]);
        }

        /** The first row of a key, or -1. */
        int find(long id, int from) {
            int at = from;
            while (isUsed(at) && words[at + ID] != id) {
                at = next(at);
            }
            return isUsed(at) ? at : -1;
        }

        int find(long id) {
            return find(id, first(id));
        }

        /** How many keys it has that another table lacks. */
        long keysNotIn(Table other) {
            long keys = 0;
            for (int at = 0; at < words.length; at += WORDS) {
                keys += isUsed(at) && find(words[at + ID]) == at && other.find(words[at + ID]) < 0 ? 1 : 0;
            }
            return keys;
        }
    }

    private Table newer = new Table(64);
    private Table older = new Table(1);
    private long forgotten;

    /** Uses that wait to be entered together, so that the cache misses of their rows overlap. */
    private final long[] waiting = new long[WORDS * MOST_WAITING];

    private final Address[] waitingResponders = new Address[MOST_WAITING];
    private int waitingRows;

    @SuppressWarnings("UnusedVariable") // It keeps the loads from being optimized away.
    private long loaded;

    void worked(Address responder, Message request) {
        long last = request.address() + request.dmaLength() - 1;
        enter(responder, request.remoteKey(), request.kind(), request.address(), last, request.frame());
    }

    void invalidate(Address responder, int key, long frame) {
        enter(responder, key, INVALIDATION, 0, 0, frame);
    }

    private void enter(Address responder, int key, Kind kind, long start, long last, long frame) {
        int row = WORDS * waitingRows;
        waitingResponders[waitingRows++] = responder;
        waiting[row + ID] = idOf(responder, key);
        waiting[row + KEY_AND_KIND] = ((long) kind.ordinal() << Integer.SIZE) | Integer.toUnsignedLong(key);
        waiting[row + START] = start;
        waiting[row + LAST] = last;
        waiting[row + COUNT] = 1;
        waiting[row + FRAME] = frame;
        if (waitingRows == MOST_WAITING) {
            enterWaiting();
        }
    }

    private void enterWaiting() {
        for (int row = 0; row < waitingRows; row++) {
            int at = newer.first(waiting[WORDS * row + ID]);
            loaded += newer.words[at] + newer.words[Math.min(at + 2 * WORDS, newer.words.length) - 1];
        }
        for (int row = 0; row < waitingRows; row++) {
            if (2 * newer.rows == newer.responders.length) {
                makeRoom();
            }
            newer.add(waitingResponders[row], waiting, WORDS * row);
        }
        waitingRows = 0;
    }

    private void makeRoom() {
        Table full = newer;
        if (full.rows == MOST_ROWS) {
            forgotten += older.keysNotIn(full);
            newer = older.rows == MOST_ROWS ? older : new Table(2 * MOST_ROWS);
            Arrays.fill(newer.words, 0);
            newer.rows = 0;
            older = full;
            return;
        }
        newer = new Table(Math.min(2 * MOST_ROWS, 4 * full.responders.length));
        for (int at = 0; at < full.words.length; at += WORDS) {
            if (full.isUsed(at)) {
                newer.add(full.responders[at / WORDS], full.words, at);
            }
        }
    }

    /** It is empty if the key was not seen. */
    KeyHistory history(Address responder, int key) {
        enterWaiting();
        KeyHistory history = new KeyHistory(responder, key);
        long id = idOf(responder, key);
        for (Table table : List.of(older, newer)) {
            long[] words = table.words;
            for (int at = table.find(id); at >= 0; at = table.find(id, table.next(at))) {
                Kind kind = KINDS[(int) (words[at + KEY_AND_KIND] >>> Integer.SIZE)];
                if (kind == INVALIDATION) {
                    history.invalidate(words[at + FRAME]);
                } else {
                    history.worked(kind, words[at + START], words[at + LAST], words[at + COUNT], words[at + FRAME]);
                }
            }
        }
        return history;
    }

    boolean has(Address responder, int key) {
        enterWaiting();
        long id = idOf(responder, key);
        return newer.find(id) >= 0 || older.find(id) >= 0;
    }

    /** The keys with the same 24-bit index as one, itself included, by tag. */
    List<KeyHistory> tagsOf(Address responder, int key) {
        List<KeyHistory> tags = new ArrayList<>();
        for (int tag = 0; tag < TAGS; tag++) {
            if (has(responder, (key & -TAGS) | tag)) {
                tags.add(history(responder, (key & -TAGS) | tag));
            }
        }
        return tags;
    }

    /** The responders and keys that were used last, the latest first, and enough rows for so many of them. */
    Stream<List<Object>> latest(int keys) {
        enterWaiting();
        TreeMap<Long, List<List<Object>>> byFrame = new TreeMap<>();
        long least = 0;
        for (Table table : List.of(newer, older)) {
            for (int at = 0; at < table.words.length; at += WORDS) {
                long frame = table.words[at + FRAME];
                if (frame > least) {
                    byFrame.computeIfAbsent(frame, unused -> new ArrayList<>(1))
                            .add(List.of(table.responders[at / WORDS], (int) table.words[at + KEY_AND_KIND]));
                    least = byFrame.size() > 4 * keys ? byFrame.pollFirstEntry().getKey() : least;
                }
            }
        }
        return byFrame.descendingMap().values().stream().flatMap(List::stream);
    }

    /** One that was forgotten and came again counts twice. */
    long keys() {
        enterWaiting();
        return forgotten + older.keysNotIn(newer) + newer.keysNotIn(new Table(1));
    }

    static long idOf(Address responder, int key) {
        return responder.hash() ^ Integer.toUnsignedLong(key);
    }
}
