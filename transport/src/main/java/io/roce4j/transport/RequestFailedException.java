package io.roce4j.transport;

import java.io.IOException;

/** A request that was given to {@link EventLoop#submit} did not succeed. */
public final class RequestFailedException extends IOException {
    private static final long serialVersionUID = 1L;

    private final CompletionStatus status;

    /** Creates the exception for a failed completion. */
    public RequestFailedException(Completion completion) {
        super("a " + completion.opcode() + " on queue pair " + completion.qpNumber() + " failed with "
                + completion.status());
        status = completion.status();
    }

    /** Returns how the request ended. */
    public CompletionStatus status() {
        return status;
    }
}
