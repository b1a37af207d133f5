package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.BatchDecoder;
import io.roce4j.analyzer.internal.decode.DecodedBatch;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.FrameBatch;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a capture on several cores, with the result of one. Threads take turns at the reader, and each decodes what it
 * read while that is still in its cache. The calling thread takes the batches in order, and reads when none is ready.
 */
final class Pipeline {
    private static final int MOST_HELPERS = 3;
    private static final int MOST_SLOTS = 12;

    /** At first the JIT compiler makes better use of another core, and a short capture is done by then. */
    private static final int BATCHES_ALONE = 128;

    /** A turn at the reader is shorter than falling asleep and waking. */
    private static final long SPIN_NANOS = 50_000;

    private static final class Slot {
        final DecodedBatch batch = new DecodedBatch();

        /** What ended the capture after this batch's frames. */
        @Nullable
        Throwable failure;

        boolean decoded;
    }

    private final CaptureReader reader;
    private final ReentrantLock turn = new ReentrantLock();
    private long framesRead;

    // These and Slot.decoded are guarded by this object's monitor.
    private final Queue<Slot> inOrder = new ArrayDeque<>();
    private final ArrayDeque<Slot> free = new ArrayDeque<>();
    private int slotsInUse;
    private boolean ended;

    Pipeline(CaptureReader reader, long framesBefore) {
        this.reader = reader;
        framesRead = framesBefore;
    }

    void run(Consumer<DecodedBatch> consumer) throws IOException {
        Worker own = new Worker();
        try {
            long batches = 0;
            for (Slot slot = nextDecoded(own); slot != null; slot = nextDecoded(own)) {
                consumer.accept(slot.batch);
                rethrow(slot.failure);
                release(slot);
                if (++batches == BATCHES_ALONE) {
                    startHelpers();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the analysis was interrupted");
        } finally {
            end();
        }
    }

    private @Nullable Slot nextDecoded(Worker own) throws InterruptedException {
        while (true) {
            synchronized (this) {
                Slot first = inOrder.peek();
                if (first == null ? ended : first.decoded) {
                    return inOrder.poll();
                }
                if (ended || slotsInUse == MOST_SLOTS) {
                    wait();
                    continue;
                }
                slotsInUse++;
            }
            own.fillSlot();
        }
    }

    private synchronized void release(Slot slot) {
        free.push(slot);
        // Waking the helpers for each slot would cost as much as a tenth of its tracking.
        if (--slotsInUse == MOST_SLOTS / 2) {
            notifyAll();
        }
    }

    private synchronized boolean awaitRoom() throws InterruptedException {
        while (!ended && slotsInUse == MOST_SLOTS) {
            wait();
        }
        slotsInUse++;
        return !ended;
    }

    private synchronized @Nullable Slot enqueue() {
        if (ended) {
            return null;
        }
        Slot slot = free.isEmpty() ? new Slot() : free.pop();
        slot.decoded = false;
        inOrder.add(slot);
        return slot;
    }

    private synchronized void markDecoded(Slot slot) {
        slot.decoded = true;
        notifyAll();
    }

    private synchronized void end() {
        ended = true;
        notifyAll();
    }

    private void startHelpers() {
        for (int i = Math.min(MOST_HELPERS, Runtime.getRuntime().availableProcessors() - 1); i > 0; i--) {
            Thread thread = new Thread(new Worker(), "roce-decoder");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private static void rethrow(@Nullable Throwable failure) throws IOException {
        if (failure instanceof IOException e) {
            throw e;
        }
        if (failure instanceof RuntimeException e) {
            throw e;
        }
        if (failure instanceof Error e) {
            throw e;
        }
    }

    private final class Worker implements Runnable {
        private final FrameBatch frames = new FrameBatch();
        private final BatchDecoder decoder = new BatchDecoder();

        @Override
        public void run() {
            try {
                while (awaitRoom()) {
                    fillSlot();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt(); // The others do the rest.
            }
        }

        void fillSlot() {
            Slot slot;
            long firstNumber;
            takeTurn();
            try {
                slot = enqueue();
                if (slot == null) {
                    return;
                }
                firstNumber = framesRead + 1;
                read(slot);
                framesRead += frames.size();
            } finally {
                turn.unlock();
            }
            try {
                decoder.decode(frames, firstNumber, slot.batch);
            } catch (RuntimeException | Error e) {
                slot.failure = e;
            }
            markDecoded(slot);
        }

        private void read(Slot slot) {
            try {
                if (reader.read(frames)) {
                    return;
                }
            } catch (IOException | RuntimeException | Error e) {
                slot.failure = e;
            }
            end();
        }

        private void takeTurn() {
            long start = System.nanoTime();
            while (!turn.tryLock()) {
                if (System.nanoTime() - start > SPIN_NANOS) {
                    turn.lock();
                    return;
                }
                Thread.onSpinWait();
            }
        }
    }
}
