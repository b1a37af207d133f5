package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.WindowType;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The model's record of a region or a window. Its keys outlive it, so that stale ones can be tried. */
final class Grant {
    static final int ANY_QP = -1;

    boolean exists;
    int key;
    int previousKey;
    int domain;
    Set<Access> access = Set.of();
    long base = Host.BASE;
    int offset;

    /** 0 for a window that is not bound. */
    int length;

    /** Null for a region. */
    @Nullable
    WindowType type;

    int region;
    int qp = ANY_QP;

    /** Takes the key and the range. A key that stays the same leaves the previous one alone. */
    void register(int newKey, Step step) {
        previousKey = newKey == key && exists ? previousKey : key;
        key = newKey;
        exists = true;
        if (step.verb != Verb.REREGISTER) {
            offset = step.integer(Field.AT);
            length = step.integer(Field.BYTES);
        }
        if (step.verb != Verb.RELOCATE) {
            domain = step.verb == Verb.BIND ? domain : step.integer(Field.PD);
            access = step.rights(Field.ACCESS);
        }
    }

    boolean grants() {
        return exists && length > 0;
    }

    boolean isTypeTwo() {
        return type != null && type != WindowType.TYPE_1;
    }

    long address() {
        return access.contains(Access.ZERO_BASED) ? 0 : base + offset;
    }

    boolean opensTo(QpModel user, Access right) {
        return grants()
                && domain == user.setup.get(Field.PD)
                && access.contains(right)
                && (qp == ANY_QP || qp == user.slot);
    }

    /** Where a range lies in the target's memory, or {@link Grants#REFUSED}. */
    int locate(long start, long bytes) {
        long skipped = start - address();
        return skipped >= 0 && skipped <= length && bytes <= length - skipped ? offset + (int) skipped : Grants.REFUSED;
    }
}
