package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Host;
import io.roce4j.transport.Access;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who may touch which bytes. The slots hold the regions, then the bystander's region, then the windows. */
final class Grants {
    static final int REFUSED = -1;
    static final int BYSTANDER = World.REGIONS;
    static final int FIRST_WINDOW = BYSTANDER + 1;
    static final int SLOTS = FIRST_WINDOW + World.WINDOWS;

    private final Grant[] slots = Stream.generate(Grant::new).limit(SLOTS).toArray(Grant[]::new);

    Grant slot(int slot) {
        return slots[slot];
    }

    Grant window(int window) {
        return slots[FIRST_WINDOW + window];
    }

    @Nullable
    Grant find(int key) {
        for (Grant grant : slots) {
            if (grant.exists && grant.key == key) {
                return grant;
            }
        }
        return null;
    }

    /** Where a peer's request lies in the target's memory, or {@link #REFUSED}. */
    int remote(QpModel qp, int key, Access right, long address, long length) {
        Grant grant = find(key);
        return grant != null && grant.opensTo(qp, right) ? grant.locate(address, length) : REFUSED;
    }

    boolean mayReceiveInto(QpModel qp, int key, int offset, int length) {
        Grant grant = find(key);
        return grant != null
                && grant.type == null
                && grant.opensTo(qp, Access.LOCAL_WRITE)
                && grant.locate(Host.BASE + offset, length) != REFUSED;
    }

    boolean hasWindowOn(int region) {
        return Stream.of(slots).anyMatch(grant -> grant.type != null && grant.grants() && grant.region == region);
    }

    /** Whether the key's index is that of a region or a bound window, and so surely not that of a free window. */
    boolean indexIsInUse(int key) {
        return Arrays.stream(slots).anyMatch(grant -> grant.grants() && grant.key >>> 8 == key >>> 8);
    }
}
