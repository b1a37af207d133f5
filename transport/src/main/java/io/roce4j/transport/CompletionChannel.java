package io.roce4j.transport;

import java.time.Duration;
import java.util.Optional;

/** Lets a thread sleep on several completion queues. It cannot be closed while a queue uses it. */
public interface CompletionChannel extends Resource {
    /**
     * Returns a queue whose requested notification has fired, waiting up to {@code timeout}. Events need no
     * acknowledgement. Ask for the next notification before polling, so that no completion is missed.
     */
    Optional<CompletionQueue> await(Duration timeout) throws InterruptedException;
}
