package io.roce4j.transport;

import java.util.Set;

/**
 * Registered memory. Once {@link #close()} returns, no packet can touch it. While a window is bound to it, it can be
 * neither closed nor re-registered.
 */
public interface MemoryRegion extends RemoteMemory {
    /** Returns the local key, which equals the remote one. */
    int lkey();

    /** Returns the memory behind the region. */
    Memory memory();

    /** Returns {@code length} bytes from {@code offset} bytes after the start, for use in a request. */
    Sge slice(long offset, long length);

    /** Returns the whole region for use in a request. */
    default Sge all() {
        return slice(0, length());
    }

    /** Changes the domain, the rights and the range at once. The keys stay, and the next packet sees the change. */
    void reregister(ProtectionDomain domain, Memory memory, long address, Set<Access> access);

    /** Moves the region to another protection domain. */
    default void reregister(ProtectionDomain domain) {
        reregister(domain, memory(), address(), access());
    }

    /** Replaces the rights. */
    default void reregister(Set<Access> access) {
        reregister(domain(), memory(), address(), access);
    }

    /** Replaces the memory and its address. */
    default void reregister(Memory memory, long address) {
        reregister(domain(), memory, address, access());
    }
}
