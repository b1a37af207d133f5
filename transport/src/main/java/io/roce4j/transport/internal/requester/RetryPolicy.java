package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Syndrome;
import io.roce4j.transport.internal.queue.QpContext;

/** The retry counts of an RC requester, and how long it waits for an answer. */
final class RetryPolicy {
    private static final int UNLIMITED_RNR_RETRIES = 7;
    /** An early resend uses up a retry like any other, so it is made only while this many are left. */
    private static final int RETRIES_FOR_EARLY_RESEND = 4;

    private static final long MIN_EARLY_WAIT = 200_000;

    private final QpContext qp;
    private int retries;
    private int rnrRetries;
    private int silences;

    RetryPolicy(QpContext qp) {
        this.qp = qp;
    }

    /** The peer has acknowledged something new. */
    void onProgress() {
        retries = 0;
        rnrRetries = 0;
        silences = 0;
    }

    /** Tells whether a wait ran out since the last progress. */
    boolean hasTimedOut() {
        return silences > 0;
    }

    /** Tells whether an RNR NAK has come since the last progress. */
    boolean wasNotReady() {
        return rnrRetries > 0;
    }

    /** Uses up a retry, and tells whether there was one. */
    boolean retry(boolean silence) {
        silences += silence ? 1 : 0;
        return ++retries <= qp.retryCount;
    }

    /** Uses up an RNR retry, and tells whether there was one. The NAK shows that the path works. */
    boolean retryNotReady() {
        retries = 0;
        silences = 0;
        rnrRetries = Math.min(rnrRetries + 1, UNLIMITED_RNR_RETRIES);
        return rnrRetries <= qp.rnrRetry;
    }

    long fullWait() {
        return Syndrome.timeoutNanos(qp.timeout);
    }

    /**
     * Returns how long to wait for an answer. On a path that is losing packets, silence for a few round trips almost
     * surely means another loss, and the full timeout would idle the connection for thousands of them.
     */
    long nextWait(PeerWindow window) {
        if (!window.isLossy() || qp.retryCount - retries < RETRIES_FOR_EARLY_RESEND) {
            return fullWait();
        }
        return Math.min(fullWait(), Math.max(MIN_EARLY_WAIT, 3 * window.roundTrip()) << (2 * silences));
    }
}
