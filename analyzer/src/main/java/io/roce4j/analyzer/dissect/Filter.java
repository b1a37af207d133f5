package io.roce4j.analyzer.dissect;

import java.util.function.Predicate;

/** A display filter in Wireshark's syntax, such as {@code ip.addr == 192.0.2.0/24 and infiniband.bth.opcode in {6..11}}. */
public final class Filter implements Predicate<Dissection> {
    private final Predicate<Dissection> condition;
    private final boolean needsAnalysis;

    Filter(Predicate<Dissection> condition, boolean needsAnalysis) {
        this.condition = condition;
        this.needsAnalysis = needsAnalysis;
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
        return needsAnalysis;
    }

    @Override
    public boolean test(Dissection frame) {
        return condition.test(frame);
    }
}
