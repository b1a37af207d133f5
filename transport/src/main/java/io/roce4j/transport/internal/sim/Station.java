package io.roce4j.transport.internal.sim;

import io.roce4j.transport.internal.engine.Timers;

/** Something with an address on a simulated network. */
interface Station {
    /** Handles a packet that arrives now. */
    void deliver(Wire.Flight flight);

    /** Fires the timers that are due and sends a burst; tells whether there was anything to do. */
    default boolean work() {
        return false;
    }

    /** Returns a time before which no timer is due. */
    default long nextTimer() {
        return Timers.NEVER;
    }

    /** Leaves the network. */
    void shutDown();
}
