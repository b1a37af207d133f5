package io.roce4j.analyzer.internal;

import java.io.InterruptedIOException;
import java.io.UncheckedIOException;

/** Lets batches through one stage in their order. */
final class Turnstile {
    /** A turn is shorter than falling asleep and waking. */
    private static final long SPIN_NANOS = 100_000;

    private static final long BROKEN = Long.MAX_VALUE;

    private volatile long turn;
    private volatile int sleepers;

    /** Thrown at those who wait for a turn that will never come. */
    static final class Abandoned extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    void await(long batch, Runnable beforeSleep) {
        if (turn < batch) {
            long start = System.nanoTime();
            while (turn < batch && System.nanoTime() - start < SPIN_NANOS) {
                Thread.onSpinWait();
            }
            if (turn < batch) {
                beforeSleep.run();
                sleepUntil(batch);
            }
        }
        if (turn == BROKEN) {
            throw new Abandoned();
        }
    }

    void pass(long batch) {
        if (turn == batch) {
            turn = batch + 1;
        }
        if (sleepers > 0) {
            wakeAll();
        }
    }

    void abandon() {
        turn = BROKEN;
        wakeAll();
    }

    private synchronized void sleepUntil(long batch) {
        sleepers = sleepers + 1;
        try {
            while (turn < batch) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UncheckedIOException(new InterruptedIOException("the analysis was interrupted"));
        } finally {
            sleepers = sleepers - 1;
        }
    }

    private synchronized void wakeAll() {
        notifyAll();
    }
}
