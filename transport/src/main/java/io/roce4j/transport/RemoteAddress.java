package io.roce4j.transport;

/**
 * A place in a peer's memory.
 *
 * @param address the first byte, in the address space of the peer's region or window
 * @param rkey the key of that region or window
 */
public record RemoteAddress(long address, int rkey) {
    /** Returns the place {@code bytes} further on, under the same key. */
    public RemoteAddress plus(long bytes) {
        return new RemoteAddress(address + bytes, rkey);
    }
}
