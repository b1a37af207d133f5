package io.roce4j.transport;

import io.roce4j.transport.internal.Checks;

/**
 * A scatter/gather entry: a range of local registered memory. {@link MemoryRegion#slice} makes one.
 *
 * @param address the first byte, in the region's address space
 * @param length the number of bytes, at most 2 GiB
 * @param lkey the region's key, checked when the request runs
 */
public record Sge(long address, long length, int lkey) {
    /** Checks the length. */
    public Sge {
        Checks.inRange("the length of a scatter/gather entry", length, 0, DeviceLimits.MAX_MESSAGE_LENGTH);
    }
}
