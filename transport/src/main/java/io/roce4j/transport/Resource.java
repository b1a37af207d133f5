package io.roce4j.transport;

/** An object of a device. Closing it twice, or after its device, does nothing; any other use after closing throws. */
public interface Resource extends AutoCloseable {
    /**
     * Frees the object.
     *
     * @throws VerbsException if other objects still depend on it; it then stays open
     */
    @Override
    void close();
}
