package io.roce4j.transport.internal.engine;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/** Gives an engine its time and its turns. The engine's lock is held in every call but the first three. */
public interface Driver {
    /** Returns the lock that guards the engine. */
    ReentrantLock lock();

    /** Returns the time in nanoseconds. It is never negative. */
    long now();

    /** Returns the nanoseconds from 1970 to time 0. */
    long epoch();

    /** Runs the engine for a turn on behalf of a caller who wants {@code done} to hold. */
    void poll(BooleanSupplier done);

    /** Keeps the engine running until {@code done} holds or the time is over, and tells whether it holds. */
    boolean await(BooleanSupplier done, long timeoutNanos) throws InterruptedException;

    /** Tells whether a turn is sure to come soon, so that requests may wait for it and leave together. */
    boolean turnIsNear();

    /** Adds work to each turn of the driver's own thread, which also wakes when {@code fd} is readable. */
    default void serve(int fd, BooleanSupplier work) {
        throw new UnsupportedOperationException("this device has no thread of its own");
    }

    /** Called when a thread is about to let go of the lock. */
    void beforeUnlock();

    /** Runs {@code job} whenever it is ready, until it ends. */
    void start(Job job);
}
