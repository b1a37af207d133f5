package io.roce4j.analyzer.internal.findings;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of a finding's named sums, linked to the next. A map for each finding would take four times the memory. */
final class Total {
    private final String name;
    private long amount;
    private @Nullable Total next;

    private Total(String name, long amount) {
        this.name = name;
        this.amount = amount;
    }

    /** Adds to the sum with a name, which goes last if it is new, and returns the first. */
    static Total add(@Nullable Total first, String name, long amount) {
        if (first == null) {
            return new Total(name, amount);
        }
        if (first.name.equals(name)) {
            first.amount += amount;
        } else {
            first.next = add(first.next, name, amount);
        }
        return first;
    }

    /** Adds all of another's sums, and returns the first. */
    static @Nullable Total addAll(@Nullable Total first, @Nullable Total others) {
        Total sums = first;
        for (Total other = others; other != null; other = other.next) {
            sums = add(sums, other.name, other.amount);
        }
        return sums;
    }

    /** 0 if there is none with the name. */
    static long of(@Nullable Total first, String name) {
        return first == null ? 0 : first.name.equals(name) ? first.amount : of(first.next, name);
    }

    static Map<String, Long> toMap(@Nullable Total first) {
        Map<String, Long> all = new LinkedHashMap<>();
        for (Total total = first; total != null; total = total.next) {
            all.put(total.name, total.amount);
        }
        return all;
    }
}
