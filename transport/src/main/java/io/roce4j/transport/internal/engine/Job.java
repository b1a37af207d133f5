package io.roce4j.transport.internal.engine;

/** The application's callbacks, as a driver runs them. */
public interface Job {
    /** Tells whether {@link #runReady} has anything to do. The caller holds the lock. */
    boolean isReady();

    /** Runs some of the callbacks that are due, and tells whether the job goes on. */
    boolean runReady();
}
