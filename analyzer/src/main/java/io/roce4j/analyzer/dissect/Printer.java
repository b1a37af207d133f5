package io.roce4j.analyzer.dissect;

import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.Set;

/** Prints dissected frames one after another. It does not close its writer. */
public interface Printer {
    /** What the printer for people can add to a frame's line. */
    enum Detail {
        /** The field tree. */
        TREE,
        /** The frame's bytes. */
        BYTES,
        /** A word on a good ICRC too, and not only on a bad one. */
        GOOD_ICRC,
        /** ANSI colours for trouble and headings. */
        COLOUR
    }

    /** Prints one frame. */
    void print(Dissection frame) throws IOException;

    /** Prints what must follow the last frame. */
    default void finish() throws IOException {}

    /** Returns a printer for people: a line a frame, and these details. */
    static Printer text(Writer out, Set<Detail> details) {
        return new TextPrinter(out, Set.copyOf(details));
    }

    /**
     * Returns a printer of columns, like {@code tshark -T fields}.
     *
     * @param options as tshark's {@code -E}: header, separator, occurrence, aggregator and quote
     * @throws IllegalArgumentException for an unknown field or option
     */
    static Printer fields(Writer out, List<String> names, List<String> options) throws IOException {
        return new ColumnPrinter(out, names, options);
    }

    /** Returns a printer of one JSON document, which with {@code hex} holds each frame's bytes too. */
    static Printer json(Writer out, boolean hex) throws IOException {
        return new JsonPrinter(out, hex);
    }
}
