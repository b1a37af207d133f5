package io.roce4j.analyzer.dissect;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Where the fields of an NVMe structure lie. */
final class LittleEndianLayout {
    private record Slot(Field field, int offset, int bytes, long mask) {}

    private final List<Slot> slots = new ArrayList<>();

    LittleEndianLayout at(int offset, int bytes, Field field) {
        return at(offset, bytes, -1, field);
    }

    LittleEndianLayout at(int offset, int bytes, long mask, Field field) {
        slots.add(new Slot(field, offset, bytes, mask));
        return this;
    }

    Stream<Field> fields() {
        return slots.stream().map(Slot::field);
    }

    /** Adds each field that ends by {@code end}. Text stops at a zero byte. */
    void dissect(Dissection out, int start, int end) {
        for (Slot slot : slots) {
            int at = start + slot.offset;
            if (at + slot.bytes > end || !out.selection.has(slot.field)) {
                continue;
            }
            if (slot.field.format() == Format.TEXT) {
                out.string(slot.field, at, slot.bytes);
            } else {
                long value = slot.field.format().isNumber() ? read(out.frame, at, slot.bytes) & slot.mask : 0;
                out.computed(slot.field, value >>> Long.numberOfTrailingZeros(slot.mask), at, slot.bytes);
            }
        }
    }

    static long read(byte[] frame, int at, int bytes) {
        long value = 0;
        for (int i = bytes - 1; i >= 0; i--) {
            value = (value << Byte.SIZE) | (frame[at + i] & 0xFF);
        }
        return value;
    }
}
