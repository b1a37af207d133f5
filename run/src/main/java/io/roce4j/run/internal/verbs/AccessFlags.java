package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.Access;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;

/** {@code enum ibv_access_flags}. */
final class AccessFlags {
    static final int LOCAL_WRITE = 1;
    static final int ON_DEMAND = 1 << 6;

    private static final int HUGE_PAGES = 1 << 7;

    /** Flags that a device may ignore, such as relaxed ordering. */
    private static final int OPTIONAL = 0x3ff << 20;

    private static final Map<Access, Integer> BITS = Map.of(
            Access.LOCAL_WRITE, LOCAL_WRITE,
            Access.REMOTE_WRITE, 1 << 1,
            Access.REMOTE_READ, 1 << 2,
            Access.REMOTE_ATOMIC, 1 << 3,
            Access.WINDOW_BIND, 1 << 4,
            Access.ZERO_BASED, 1 << 5,
            Access.FLUSH_GLOBAL, 1 << 8,
            Access.FLUSH_PERSISTENT, 1 << 9);

    private AccessFlags() {}

    static Set<Access> toRights(int flags) {
        Set<Access> rights = EnumSet.noneOf(Access.class);
        int unknown = flags & ~(ON_DEMAND | HUGE_PAGES | OPTIONAL);
        for (Map.Entry<Access, Integer> bit : BITS.entrySet()) {
            if ((flags & bit.getValue()) != 0) {
                rights.add(bit.getKey());
                unknown &= ~bit.getValue();
            }
        }
        Errno.require(unknown == 0, "some access flags are unknown");
        return rights;
    }
}
