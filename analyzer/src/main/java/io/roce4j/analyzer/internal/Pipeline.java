package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.findings.Audience;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a capture on all cores, with the result of one. Threads take turns at the reader. */
final class Pipeline {
    /** At first the JIT compiler makes better use of another core, and a short capture is done by then. */
    private static final int BATCHES_ALONE = Integer.getInteger("roce4j.batchesAlone", 64);

    private final CaptureReader reader;
    private final Audience audience;
    private final Consumer<Worker> pairing;
    private final Backlog backlog;
    private final Turnstile pairingTurn = new Turnstile();
    private final Turnstile reading = new Turnstile();
    private final AtomicLong batches = new AtomicLong();
    private final List<Thread> helpers = new ArrayList<>();

    // Guarded by the reading turnstile.
    private long framesRead;
    private boolean ended;

    private volatile int threads = 1;
    private volatile @Nullable Throwable failure;

    Pipeline(CaptureReader reader, long framesBefore, Audience audience, Consumer<Worker> pairing) {
        this.reader = reader;
        this.audience = audience;
        this.pairing = pairing;
        backlog = new Backlog(audience);
        framesRead = framesBefore;
    }

    void run(Worker own) throws IOException {
        work(own, 0);
        Throwable failed = failure;
        // After a fault of our own a helper may be stuck reading a pipe, and nothing that it does matters.
        if (failed == null || failed instanceof IOException) {
            joinHelpers();
            failed = failure;
        }
        if (failed instanceof UncheckedIOException e && e.getCause() instanceof InterruptedIOException interrupted) {
            throw interrupted;
        }
        if (failed instanceof IOException e) {
            throw e;
        }
        if (failed instanceof RuntimeException e) {
            throw e;
        }
        if (failed instanceof Error e) {
            throw e;
        }
    }

    /** A thread fills two batches in turn, so that it need not wait until the others are through with one. */
    private void work(Worker first, int thread) {
        Worker[] workers = {first, new Worker()};
        long[] inUseBefore = new long[2];
        try {
            for (int turn = 0; ; turn ^= 1) {
                backlog.finishBefore(inUseBefore[turn]);
                long ordinal = batches.getAndIncrement();
                if (!read(workers[turn], ordinal)) {
                    break;
                }
                if (thread == 0 && ordinal == BATCHES_ALONE) {
                    startHelpers();
                }
                workers[turn].decoder().decode();
                backlog.runShareOf(thread, threads);
                pairingTurn.await(ordinal, () -> {});
                pairing.accept(workers[turn].behind(backlog));
                audience.tell();
                backlog.publish(workers[turn], ordinal);
                pairingTurn.pass(ordinal);
                inUseBefore[turn] = ordinal + 1;
                backlog.runShareOf(thread, threads);
            }
            backlog.finish();
        } catch (Turnstile.Abandoned expected) {
            // The thread that failed has said why.
        } catch (RuntimeException | Error e) {
            failure = e;
            reading.abandon();
            pairingTurn.abandon();
        }
    }

    /** Returns whether the worker has a batch, which after damage holds the good frames before that. */
    private boolean read(Worker worker, long ordinal) {
        reading.await(ordinal, backlog::finish); // A pipe may keep the reader waiting, with its shards left undone.

        boolean hasBatch = !ended;
        if (hasBatch) {
            try {
                ended = !worker.batch().read(reader, framesRead + 1);
            } catch (IOException e) {
                failure = e;
                ended = true;
            }
            framesRead += worker.batch().size();
        }
        reading.pass(ordinal);
        return hasBatch;
    }

    private void startHelpers() {
        threads = Math.min(Allowance.SHARDS, Runtime.getRuntime().availableProcessors());
        for (int i = 1; i < threads; i++) {
            int number = i;
            Thread thread = new Thread(() -> work(new Worker(), number), "roce-analyzer");
            thread.setDaemon(true);
            thread.start();
            helpers.add(thread);
        }
    }

    private void joinHelpers() throws InterruptedIOException {
        try {
            for (Thread helper : helpers) {
                helper.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the analysis was interrupted");
        }
    }
}
