package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Access;
import io.roce4j.transport.Memory;
import io.roce4j.transport.ProtectionDomain;
import java.util.Set;

/**
 * What a key gives at one moment. A change replaces the whole grant, so no packet sees half of one.
 *
 * @param domain the protection domain
 * @param key the index and tag
 * @param memory the bytes
 * @param address the name of the first byte
 * @param access the rights; never changed
 */
public record Grant(ProtectionDomain domain, int key, Memory memory, long address, Set<Access> access) {
    /** Tells whether {@code length} bytes from the unsigned {@code start} on lie inside. */
    public boolean covers(long start, long length) {
        long offset = offsetOf(start);
        return offset >= 0 && offset <= memory.length() && length <= memory.length() - offset;
    }

    /** Returns the offset in the memory of the byte named {@code start}. */
    public long offsetOf(long start) {
        return start - address;
    }
}
