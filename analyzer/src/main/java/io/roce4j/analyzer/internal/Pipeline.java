package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Batch;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads and decodes a capture's batches on other threads, and hands them in order to the thread that calls it. */
final class Pipeline {
    /** More would only wait for the reader, or for the caller. */
    private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());

    private record Pending(Decoder batch, Future<?> decoded) {}

    private final CaptureReader reader;
    private final Queue<Pending> ahead = new ArrayDeque<>();
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS, task -> {
        Thread thread = new Thread(task, "roce-decoder");
        thread.setDaemon(true); // It may be stuck reading a pipe.
        return thread;
    });

    /** The number of the frame after the last batch that was asked for, or 0 past the end. */
    private CompletableFuture<Long> nextFrame;

    private volatile @Nullable IOException failure;

    Pipeline(CaptureReader reader, long framesBefore) {
        this.reader = reader;
        nextFrame = CompletableFuture.completedFuture(framesBefore + 1);
    }

    /** If the capture is damaged, this throws once the good frames are handed on. */
    void run(Consumer<Decoder> consumer) throws IOException {
        try {
            request(new Decoder());
            for (Decoder batch = take(); batch.size() > 0; batch = take()) {
                if (ahead.size() <= THREADS) {
                    request(new Decoder());
                }
                consumer.accept(batch);
                request(batch);
            }
        } finally {
            threads.shutdown();
        }
        IOException failed = failure;
        if (failed != null) {
            throw failed;
        }
    }

    private void request(Decoder batch) {
        CompletableFuture<Long> first = nextFrame;
        CompletableFuture<Long> next = new CompletableFuture<>();
        nextFrame = next;
        ahead.add(new Pending(batch, threads.submit(() -> {
            read(batch.frames(), first.join(), next);
            batch.decode();
        })));
    }

    private void read(Batch frames, long first, CompletableFuture<Long> next) {
        try {
            frames.clear();
            if (first != 0 && frames.read(reader, first)) {
                next.complete(first + frames.size());
            }
        } catch (IOException e) {
            failure = e;
        } finally {
            next.complete(0L);
        }
    }

    private Decoder take() throws InterruptedIOException {
        Pending oldest = ahead.remove();
        try {
            oldest.decoded().get();
            return oldest.batch();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the analysis was interrupted");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }
}
