package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.sequence.Deliveries;
import io.roce4j.codec.capture.BatchSource;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads and decodes a capture's batches on all threads, and hands them in order to the one that calls it. Each thread
 * fills only its own batches, since writing to memory that another core has cached is several times slower.
 */
public final class Pipeline {
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    /** At first the JIT compiler makes better use of another core, and a short capture is done by then. */
    private static final int BYTES_ALONE = 4 << 20;

    /** More would only wait for the reader, or for the follower. */
    private static final int MOST_DECODERS = 3;

    private static final int BATCHES_OF_A_THREAD = Deliveries.MOST_AHEAD + 2;
    private static final int PATIENCE_MILLIS = 10;

    /** A batch that was read; without one, the end of the capture. */
    private record Turn(@Nullable Decoder batch, CompletableFuture<?> decoded, Consumer<Decoder> owner) {}

    private final BatchSource reader;
    private final ReentrantLock reading = new ReentrantLock();
    private final BlockingQueue<Turn> turns = new LinkedBlockingQueue<>();
    private final Queue<Decoder> own = new ArrayDeque<>();
    private final List<Helper> helpers = new ArrayList<>();
    private final int[] rocePorts;
    private @Nullable Helper follower;
    private long nextFrame;
    private volatile boolean ended;

    public Pipeline(BatchSource reader, long framesBefore, int... rocePorts) {
        this.rocePorts = rocePorts;
        this.reader = reader;
        nextFrame = framesBefore + 1;
    }

    /** Where the consumer can have tasks run in order. For now that may be its own thread. */
    Executor follower() {
        return follower != null ? follower : Runnable::run;
    }

    /**
     * The consumer gets each batch, and what to run on this thread when it is through with it. {@code finish} makes it
     * get through with all. If the capture is damaged, this throws once the good frames are handed on.
     */
    public void run(BiConsumer<Decoder, Runnable> consumer, Runnable finish) throws IOException {
        try {
            if (reader.mayWait()) {
                startHelper("roce-decoder", true);
            } else {
                supply(own::add);
            }
            while (true) {
                Turn turn = next(finish);
                Decoder batch = turn.batch();
                if (batch == null) {
                    finish.run();
                    turn.decoded().get();
                    return;
                }
                turn.decoded().get();
                consumer.accept(batch, () -> turn.owner().accept(batch));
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
            helpers.forEach(Helper::stop);
        }
    }

    /** While nothing is ready, the caller decodes too, unless that could keep it waiting for a pipe. */
    private Turn next(Runnable finish) throws InterruptedException {
        if (follower == null && CORES > 1 && !ended && reader.bytesRead() > BYTES_ALONE) {
            follower = startHelper("roce-follower", !reader.mayWait());
            while (helpers.size() < Math.min(CORES - 1, 1 + MOST_DECODERS)) {
                startHelper("roce-decoder", true);
            }
        }
        for (Turn head = turns.peek(); head == null || !head.decoded().isDone(); head = turns.peek()) {
            if (reader.mayWait() || ended || own.isEmpty()) {
                break;
            }
            fill(own.remove(), own::add);
        }
        Turn turn = turns.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        while (turn == null) {
            finish.run(); // Listeners and watchers should not wait for a silent pipe.
            turn = turns.poll(10 * PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        }
        return turn;
    }

    private void supply(Consumer<Decoder> owner) {
        for (int i = 0; i < BATCHES_OF_A_THREAD; i++) {
            owner.accept(new Decoder(rocePorts));
        }
    }

    private Helper startHelper(String name, boolean decodes) {
        Helper helper = new Helper(name, this::fill);
        helpers.add(helper);
        if (decodes) {
            supply(helper::give);
        }
        return helper;
    }

    private void fill(Decoder batch, Consumer<Decoder> owner) {
        CompletableFuture<?> decoded = new CompletableFuture<>();
        try {
            if (read(batch, new Turn(batch, decoded, owner))) {
                batch.decode();
                decoded.complete(null);
            }
        } catch (RuntimeException | Error e) {
            decoded.completeExceptionally(e);
            end(decoded, owner);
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

    private void end(CompletableFuture<?> how, Consumer<Decoder> owner) {
        ended = true;
        turns.add(new Turn(null, how, owner));
    }
}
