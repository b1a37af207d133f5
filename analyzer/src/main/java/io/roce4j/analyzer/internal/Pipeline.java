package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.codec.capture.BatchSource;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and decodes a capture's batches on other threads, and hands them in order to the thread that calls it. Each
 * thread fills only its own batches, since writing to memory that another core has cached is several times slower.
 */
public final class Pipeline {
    static final int CORES = Runtime.getRuntime().availableProcessors();

    /** At first the JIT compiler makes better use of another core, and a short capture is done by then. */
    static final int BYTES_ALONE = 16 << 20;

    /** More would only wait for the reader, or for the caller. */
    private static final int HELPERS = Math.max(1, Math.min(3, CORES - 1));

    private static final int BATCHES_OF_A_THREAD = 5;
    private static final int PATIENCE_MILLIS = 10;

    /** A batch that was read; without one, the end of the capture. */
    private record Turn(@Nullable Decoder batch, CompletableFuture<?> decoded, BlockingQueue<Decoder> owner) {}

    private final BatchSource reader;
    private final ReentrantLock reading = new ReentrantLock();
    private final BlockingQueue<Turn> turns = new LinkedBlockingQueue<>();
    private final List<BlockingQueue<Decoder>> helpers = new ArrayList<>();
    private final int[] rocePorts;
    private long nextFrame;
    private volatile boolean ended;

    public Pipeline(BatchSource reader, long framesBefore, int... rocePorts) {
        this.rocePorts = rocePorts;
        this.reader = reader;
        nextFrame = framesBefore + 1;
    }

    /**
     * The consumer gets each batch, and what to run when it is through with it. {@code finish} makes it get through
     * with all. If the capture is damaged, this throws once the good frames are handed on.
     */
    public void run(BiConsumer<Decoder, Runnable> consumer, Runnable finish) throws IOException {
        BlockingQueue<Decoder> own = newBatches();
        try {
            while (true) {
                Turn turn = next(own, finish);
                Decoder batch = turn.batch();
                if (batch == null) {
                    finish.run();
                    turn.decoded().get();
                    return;
                }
                turn.decoded().get();
                consumer.accept(batch, () -> turn.owner().add(batch));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the analysis was interrupted");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } finally {
            ended = true;
            helpers.forEach(free -> free.add(new Decoder(rocePorts)));
        }
    }

    /** While nothing is ready, the caller decodes too, unless that could keep it waiting for a pipe. */
    private Turn next(BlockingQueue<Decoder> own, Runnable finish) throws InterruptedException {

        if (helpers.isEmpty() && !ended && (reader.mayWait() || reader.bytesRead() > BYTES_ALONE)) {
            IntStream.range(0, HELPERS).forEach(unused -> startHelper());
        }
        for (Turn head = turns.peek(); head == null || !head.decoded().isDone(); head = turns.peek()) {
            if (reader.mayWait() || ended || own.isEmpty()) {
                break;
            }
            fill(own);
        }
        Turn turn = turns.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        while (turn == null) {
            finish.run(); // Listeners and watchers should not wait for a silent pipe.
            turn = turns.poll(10 * PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        }
        return turn;
    }

    private void startHelper() {
        BlockingQueue<Decoder> free = newBatches();
        helpers.add(free);
        daemon(
                        () -> {
                            try {
                                while (!ended) {
                                    fill(free);
                                }
                            } catch (InterruptedException e) {
                                end(CompletableFuture.failedFuture(e), free);
                            }
                        },
                        "roce-decoder")
                .start();
    }

    /** It may be stuck reading a pipe when the analysis has ended. */
    static Thread daemon(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    private BlockingQueue<Decoder> newBatches() {
        return new LinkedBlockingQueue<>(Stream.generate(() -> new Decoder(rocePorts))
                .limit(BATCHES_OF_A_THREAD)
                .toList());
    }

    private void fill(BlockingQueue<Decoder> free) throws InterruptedException {
        Decoder batch = free.take();
        CompletableFuture<?> decoded = new CompletableFuture<>();
        try {
            if (read(batch, new Turn(batch, decoded, free))) {
                batch.decode();
                decoded.complete(null);
            }
        } catch (RuntimeException | Error e) {
            decoded.completeExceptionally(e);
            end(decoded, free);
        }
    }

    private boolean read(Decoder batch, Turn turn) {
        reading.lock();
        try {
            if (ended) {
                return false;
            }
            IOException failure = null;
            boolean more = false;
            try {
                more = batch.frames().read(reader, nextFrame);
            } catch (IOException e) {
                failure = e;
            }
            nextFrame += batch.frames().size();
            turns.add(turn);
            if (!more) {
                end(
                        failure == null
                                ? CompletableFuture.completedFuture(null)
                                : CompletableFuture.failedFuture(failure),
                        turn.owner());
            }
            return true;
        } finally {
            reading.unlock();
        }
    }

    private void end(CompletableFuture<?> how, BlockingQueue<Decoder> owner) {
        ended = true;
        turns.add(new Turn(null, how, owner));
    }
}
