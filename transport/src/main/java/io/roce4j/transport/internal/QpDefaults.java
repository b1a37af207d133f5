package io.roce4j.transport.internal;

import io.roce4j.transport.Access;
import io.roce4j.transport.QpAttributes;
import java.util.Set;

/** What a connected queue pair gets unless told otherwise, with or without the connection manager. */
public final class QpDefaults {
    private static final int READ_DEPTH = 16;
    /** The code for 0.64 ms. */
    private static final int RNR_TIMER = 12;

    private static final int MOST_RETRIES = 7;

    private QpDefaults() {}

    /** Returns the defaults with the given ACK timeout code. They grant every remote right, so keys alone decide. */
    public static QpAttributes withTimeout(int timeout) {
        return new QpAttributes()
                .access(Set.of(
                        Access.REMOTE_WRITE,
                        Access.REMOTE_READ,
                        Access.REMOTE_ATOMIC,
                        Access.FLUSH_GLOBAL,
                        Access.FLUSH_PERSISTENT))
                .readDepth(READ_DEPTH)
                .responderReadDepth(READ_DEPTH)
                .minRnrTimer(RNR_TIMER)
                .timeout(timeout)
                .retryCount(MOST_RETRIES)
                .rnrRetry(MOST_RETRIES);
    }
}
