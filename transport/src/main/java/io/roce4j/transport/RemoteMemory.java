package io.roce4j.transport;

import java.util.Set;

/** What regions and windows share: a key under which a peer may reach a range of memory. Both print alike. */
public interface RemoteMemory extends Resource {
    /** Returns the protection domain. */
    ProtectionDomain domain();

    /** Returns the key that works now: a 24-bit index above an 8-bit tag. */
    int rkey();

    /** Returns the address by which requests name the first byte. */
    long address();

    /** Returns the number of bytes; 0 for a window that is not bound. */
    long length();

    /** Returns the rights. */
    Set<Access> access();

    /** Returns what a peer needs to reach the byte at {@code offset}. */
    default RemoteAddress remote(long offset) {
        return new RemoteAddress(address() + offset, rkey());
    }
}
