package io.roce4j.analyzer.dissect;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * A kind of value that a frame may hold. Fields with one name are one field to filters and to {@code -e}.
 *
 * @param bits the width of tshark's type, which may exceed the width on the wire
 * @param meaning a number in words, or the empty string
 * @param id a small number that stands for the name
 */
record Field(String name, String label, Format format, int bits, LongFunction<String> meaning, int id) {
    private static final Map<String, Integer> IDS = new HashMap<>();

    Field(String name, String label, Format format, int bits, LongFunction<String> meaning) {
        this(name, label, format, bits, meaning, idOf(name));
    }

    private static synchronized int idOf(String name) {
        IDS.putIfAbsent(name, IDS.size());
        return IDS.getOrDefault(name, 0);
    }

    static Field of(String name, String label, Format format) {
        return new Field(name, label, format, Long.SIZE, value -> "");
    }

    static Field decimal(String name, String label, int bits) {
        return new Field(name, label, Format.DECIMAL, bits, value -> "");
    }

    static Field hex(String name, String label, int bits) {
        return new Field(name, label, Format.HEX, bits, value -> "");
    }

    static Field flag(String name, String label) {
        return of(name, label, Format.FLAG);
    }

    static Field bytes(String name, String label) {
        return of(name, label, Format.BYTES);
    }

    static Field protocol(String name, String label) {
        return of(name, label, Format.PROTOCOL);
    }

    static Field text(String name, String label) {
        return of(name, label, Format.TEXT);
    }

    Field explained(LongFunction<String> words) {
        return new Field(name, label, format, bits, words);
    }

    /** The same field for filters alone: the tree leaves out what has no label. */
    Field hidden() {
        return new Field(name, "", format, bits, meaning);
    }

    boolean isHidden() {
        return label.isEmpty();
    }
}
