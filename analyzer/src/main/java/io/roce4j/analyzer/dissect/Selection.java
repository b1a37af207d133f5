package io.roce4j.analyzer.dissect;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields that a dissector works out. It belongs to one thread. */
final class Selection {
    /** By {@link Field#id}, or null for all. */
    private final boolean @Nullable [] wanted;

    /** By the id of a layout, those of its slots that are wanted. */
    private Layout.Slot[] @Nullable [] slots = new Layout.Slot[0][];

    private Selection(boolean @Nullable [] wanted) {
        this.wanted = wanted;
    }

    static Selection all() {
        return new Selection(null);
    }

    /** The summary brings in the fields that it is made from. */
    static Selection of(Collection<Field> fields) {
        List<Field> needed = Stream.concat(
                        fields.stream(), fields.contains(Dissector.SUMMARY) ? Summary.fields() : Stream.empty())
                .toList();
        boolean[] wanted = new boolean[needed.stream().mapToInt(Field::id).max().orElse(0) + 1];
        needed.forEach(field -> wanted[field.id()] = true);
        return new Selection(wanted);
    }

    boolean has(Field field) {
        return wanted == null || (field.id() < wanted.length && wanted[field.id()]);
    }

    Layout.Slot[] slotsOf(Layout layout) {
        Layout.Slot[] known = layout.id < slots.length ? slots[layout.id] : null;
        return known != null ? known : choose(layout);
    }

    private Layout.Slot[] choose(Layout layout) {
        slots = Arrays.copyOf(slots, Math.max(slots.length, layout.id + 1));
        Layout.Slot[] chosen =
                layout.slots.stream().filter(slot -> has(slot.field())).toArray(Layout.Slot[]::new);
        slots[layout.id] = chosen;
        return chosen;
    }
}
