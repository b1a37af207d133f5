package io.roce4j.transport;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where work requests report their end. It cannot be closed while a queue pair uses it. */
public interface CompletionQueue extends Resource {
    /**
     * Returns the oldest completion, or null. If there is none, the calling thread first runs the device for a turn; on
     * a simulated network that takes one virtual microsecond.
     */
    @Nullable
    Completion poll();

    /** Like {@link #poll()}, but moves as many completions as fit into {@code into} and returns their number. */
    int poll(Completion[] into);

    /**
     * Returns the oldest completion, waiting up to {@code timeout} for one. It returns empty early, once, when the last working
     * queue pair that receives here has a shared receive queue and goes to ERR, since that flushes no receive.
     *
     * @throws VerbsException once, with FULL, when the queue is empty after an overflow whose queue pair is still in ERR
     */
    Optional<Completion> await(Duration timeout) throws InterruptedException;

    /** Removes every completion that is there now. It never blocks, and neither runs the device nor reads a channel. */
    List<Completion> drain();

    /** Asks for one event on the queue's channel when the next completion arrives. */
    void requestNotify();

    /** Asks for one event on the queue's channel when the next solicited receive or failed request completes. */
    void requestNotifySolicited();

    /** Turns on {@link Completion#timestamp()}, which costs a reading of the clock for each completion. */
    void enableTimestamps();

    /** Returns how many completions the queue can hold. */
    int capacity();

    /** Changes the capacity, to no less than the completions that are there. They stay. */
    void resize(int capacity);

    /** Tells whether a completion was ever lost because the queue was full. Its queue pair then went to ERR. */
    boolean hasOverflowed();
}
