package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a bind makes a memory window grant.
 *
 * @param region the region behind the window; null only to unbind a type 1 window
 * @param address the first byte, in the region's address space
 * @param length the number of bytes
 * @param access the remote rights, and {@link Access#ZERO_BASED} if address 0 is to be the window's first byte
 */
public record WindowBinding(@Nullable MemoryRegion region, long address, long length, Set<Access> access) {
    /** Unbinds a type 1 window. */
    public static final WindowBinding NONE = new WindowBinding(null, 0, 0, Set.of());

    /** Checks the length and copies the rights. */
    public WindowBinding {
        Checks.inRange("the length of a window", length, 0, Long.MAX_VALUE);
        access = Set.copyOf(access);
    }

    /** Returns a binding to {@code length} bytes of {@code region}, from {@code offset} bytes after its start. */
    public static WindowBinding of(MemoryRegion region, long offset, long length, Access... access) {
        return new WindowBinding(region, region.address() + offset, length, Set.copyOf(List.of(access)));
    }
}
