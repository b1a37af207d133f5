package io.roce4j.transport.internal.engine;

/** Something that takes turns on the link. */
public abstract class Sender {
    /** The most packets in one turn. */
    public static final int BURST = 64;

    boolean scheduled;

    /** Sends up to {@link #BURST} packets, and tells whether it wants another turn. */
    protected abstract boolean transmit();

    /** Ends whatever sent when {@link #transmit} threw. */
    protected abstract void onFault(Throwable thrown);
}
