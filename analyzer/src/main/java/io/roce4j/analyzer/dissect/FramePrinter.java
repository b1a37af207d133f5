package io.roce4j.analyzer.dissect;

import java.io.IOException;
import java.io.Writer;
import java.util.List;

/** A printer that can put frames into words on many threads, and then write them in order on one. */
abstract class FramePrinter implements Printer {
    final Writer out;

    FramePrinter(Writer out) {
        this.out = out;
    }

    /** The fields that it prints, where the summary stands for all. */
    List<Field> fields() {
        return Fields.all().toList();
    }

    /** Changes nothing but {@code text}. */
    abstract void render(Dissection frame, StringBuilder text);

    /** Writes what {@link #render} made of one frame or more. */
    void write(StringBuilder text) throws IOException {
        out.append(text);
    }

    @Override
    public final void print(Dissection frame) throws IOException {
        StringBuilder text = new StringBuilder();
        render(frame, text);
        write(text);
    }
}
