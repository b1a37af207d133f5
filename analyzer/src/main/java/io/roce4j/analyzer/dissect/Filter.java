package io.roce4j.analyzer.dissect;

import java.util.List;
import java.util.function.Predicate;

/** A display filter in Wireshark's syntax, such as {@code ip.addr == 192.0.2.0/24 and infiniband.bth.opcode in {6..11}}. */
public final class Filter implements Predicate<Dissection> {
    private final Predicate<Dissection> condition;

    /** Those that it names. */
    final List<Field> fields;

    Filter(Predicate<Dissection> condition, List<Field> fields) {
        this.condition = condition;
        this.fields = fields;
    }

    /**
     * Compiles a filter. A blank one selects every frame.
     *
     * @throws IllegalArgumentException with a message that shows the filter and points at the mistake
     */
    public static Filter parse(String text) {
        return new FilterParser(text).parse();
    }

    /** Returns whether the filter names a field that comes from {@link FrameNotes}. */
    public boolean needsAnalysis() {
        return fields.stream().map(Field::name).anyMatch(Fields::needsAnalysis);
    }

    @Override
    public boolean test(Dissection frame) {
        return condition.test(frame);
    }
}
