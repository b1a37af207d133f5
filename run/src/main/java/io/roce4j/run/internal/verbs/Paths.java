package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.AddressVector;
import java.util.Arrays;

/** The two C forms of an address vector. Both start with the GID, and have 32 bytes. */
final class Paths {
    static final int SIZE = 32;

    private Paths() {}

    /** Reads {@code struct ib_uverbs_qp_dest}. */
    static AddressVector ofQueuePair(Port port, byte[] path) {
        return of(port, path, /* sourceIndexAt= */ 24, /* globalAt= */ 30);
    }

    /** Reads {@code struct ib_uverbs_ah_attr}. */
    static AddressVector ofAddressHandle(Port port, byte[] path) {
        return of(port, path, /* sourceIndexAt= */ 20, /* globalAt= */ 29);
    }

    static void requirePort(int number) {
        Errno.require(number == Port.NUMBER, "the only port_num is " + Port.NUMBER);
    }

    /** The hop limit and the traffic class follow the source index, and the port follows the global flag. */
    private static AddressVector of(Port port, byte[] path, int sourceIndexAt, int globalAt) {
        Errno.require(
                path[globalAt] != 0,
                "RoCE has no LIDs: set is_global and the peer's GID (in the pingpongs, with -g 1)");
        requirePort(path[globalAt + 1]);
        Limits.check("sgid_index", path[sourceIndexAt], 0, Port.GIDS - 1);
        return port.path(
                Arrays.copyOf(path, Port.GID_LENGTH),
                Byte.toUnsignedInt(path[sourceIndexAt + 2]),
                Byte.toUnsignedInt(path[sourceIndexAt + 1]));
    }
}
