package io.roce4j.lab.simulation;

/** The traffic of one direction of a connection, and the model that judges it. */
interface Flow {
    /** Posts some more of the work, and collects completions. */
    void act();

    /** Tells whether every request has ended. */
    boolean isDone();

    /** Compares the outcome with the model, and tells whether the flow gave up for want of retries. */
    boolean verify();
}
