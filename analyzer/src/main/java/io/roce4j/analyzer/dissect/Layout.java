package io.roce4j.analyzer.dissect;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** The fixed part of a header: its heading, and where each of its fields lies. */
final class Layout {
    private static final AtomicInteger COUNT = new AtomicInteger();

    final int id = COUNT.getAndIncrement();
    final List<Slot> slots = new ArrayList<>();
    private final Field heading;

    record Slot(Field field, int bitOffset, int width) {}

    Layout(Field heading) {
        this.heading = heading;
    }

    /** Places a field of {@code width} bits at a byte and a bit, where bit 0 is the most significant. */
    Layout at(int octet, int bit, int width, Field field) {
        slots.add(new Slot(field, octet * Byte.SIZE + bit, width));
        return this;
    }

    /** Repeats the last field under a name that filters use for either direction, such as {@code ip.addr}. */
    Layout alias(String name) {
        Slot last = slots.get(slots.size() - 1);
        Field alias = new Field(name, "", last.field.format(), last.field.bits(), last.field.meaning());
        slots.add(new Slot(alias, last.bitOffset, last.width));
        return this;
    }

    Stream<Field> fields() {
        return Stream.concat(Stream.of(heading), slots.stream().map(Slot::field));
    }

    /** Adds the heading, and each field that lies within the captured part of {@code length} bytes. */
    void dissect(Dissection out, int offset, int length) {
        out.heading(heading, offset, length);
        for (Slot slot : out.selection.slotsOf(this)) {
            if (slot.bitOffset + slot.width <= length * Byte.SIZE) {
                out.bits(slot.field, offset * Byte.SIZE + slot.bitOffset, slot.width);
            }
        }
    }
}
