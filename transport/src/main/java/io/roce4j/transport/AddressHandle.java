package io.roce4j.transport;

/** A destination for the sends of UD queue pairs in the same protection domain. */
public interface AddressHandle extends Resource {
    /** Returns the way to the destination. */
    AddressVector path();
}
