package io.roce4j.cli;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Waits for an empty pipe on another thread, since nothing else can end a blocked read or do anything while it waits. */
final class PatientInput extends InputStream {
    private static final long QUIET_MILLIS = 250;
    private static final int CHUNK_BYTES = 1 << 18;

    private final Path file;
    private final Runnable whenQuiet;
    private final BooleanSupplier stop;
    private final byte[] chunk = new byte[CHUNK_BYTES];
    private final ExecutorService reader = Executors.newSingleThreadExecutor(task -> {
        Thread thread = new Thread(task, "pipe");
        thread.setDaemon(true);
        return thread;
    });
    private @Nullable InputStream pipe;
    private long firstStopNanos;
    private boolean stopping;
    private boolean ended;

    /** The stream ends a second after {@code stop} turns true, as the writer may have more to flush. */
    PatientInput(Path file, Runnable whenQuiet, BooleanSupplier stop) {
        this.file = file;
        this.whenQuiet = whenQuiet;
        this.stop = stop;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return readNBytes(one, 0, 1) == 1 ? one[0] & 0xFF : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (ended || isOverdue()) {
            return -1;
        }
        if (pipe != null && pipe.available() > 0) {
            return pipe.read(target, offset, length);
        }
        int count = await(() -> pipe().read(chunk, 0, Math.min(length, CHUNK_BYTES)));
        ended = count < 0;
        if (!ended) {
            System.arraycopy(chunk, 0, target, offset, count);
        }
        return count;
    }

    /** Opening a named pipe waits for its writer, so that happens on the other thread too. */
    private InputStream pipe() throws IOException {
        if (pipe == null) {
            // Only this kind of stream can tell how much a pipe holds.
            pipe = CaptureFiles.isStdin(file)
                    ? new FileInputStream(FileDescriptor.in)
                    : new FileInputStream(file.toFile());
        }
        return pipe;
    }

    private boolean isOverdue() {
        if (!stopping && stop.getAsBoolean()) {
            stopping = true;
            firstStopNanos = System.nanoTime();
        }
        return stopping && System.nanoTime() - firstStopNanos > TimeUnit.SECONDS.toNanos(1);
    }

    private int await(Callable<Integer> read) throws IOException {
        Future<Integer> count = reader.submit(read);
        while (!isOverdue()) {
            try {
                return count.get(QUIET_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                whenQuiet.run();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            }
        }
        return -1;
    }

    /** Leaves the pipe open, as closing it could wait for the blocked read. */
    @Override
    public void close() {
        reader.shutdown();
    }
}
