package io.roce4j.cli;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pipe on another thread, since nothing else can end a blocked read or do anything while it waits. A read gets
 * all that has gathered, so a fast writer gives batches as large as a file's.
 */
final class PatientInput extends InputStream {
    private static final long QUIET_MILLIS = 250;

    /** What a pipe holds on Linux. */
    private static final int CHUNK_BYTES = 1 << 16;

    private static final int CHUNKS = 16;
    private static final ByteBuffer END = ByteBuffer.allocate(0);

    private final Runnable whenQuiet;
    private final BooleanSupplier stop;
    private final BlockingQueue<ByteBuffer> free = new ArrayBlockingQueue<>(CHUNKS);
    private final BlockingQueue<ByteBuffer> filled = new ArrayBlockingQueue<>(CHUNKS + 1);
    private final Thread reader;
    private volatile @Nullable IOException failure;
    private @Nullable ByteBuffer current;
    private long firstStopNanos;
    private boolean stopping;

    /** The stream ends a second after {@code stop} turns true, as the writer may have more to flush. */
    PatientInput(Path file, Runnable whenQuiet, BooleanSupplier stop) {
        this.whenQuiet = whenQuiet;
        this.stop = stop;
        for (int i = 0; i < CHUNKS; i++) {
            free.add(ByteBuffer.allocateDirect(CHUNK_BYTES));
        }
        reader = new Thread(() -> readAll(file), "pipe");
        reader.setDaemon(true);
        reader.start();
    }

    /** Opening a named pipe waits for its writer, so that happens on this thread too. */
    private void readAll(Path file) {
        try (FileChannel pipe = CaptureFiles.isStdin(file)
                ? new FileInputStream(FileDescriptor.in).getChannel()
                : FileChannel.open(file)) {
            for (ByteBuffer chunk = free.take(); pipe.read(chunk.clear()) >= 0; chunk = free.take()) {
                filled.add(chunk.flip());
            }
        } catch (IOException e) {
            failure = e;
        } catch (InterruptedException e) {
            return;
        }
        filled.add(END);
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return readNBytes(one, 0, 1) == 1 ? one[0] & 0xFF : -1;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public int read(byte[] target, int offset, int length) throws IOException {
        int count = 0;
        ByteBuffer chunk = current != null ? current : await();
        while (chunk != null && chunk != END && count < length) {
            int part = Math.min(length - count, chunk.remaining());
            chunk.get(target, offset + count, part);
            count += part;
            if (!chunk.hasRemaining()) {
                free.add(chunk);
                chunk = filled.poll();
            }
        }
        current = isOverdue() ? END : chunk;
        if (count == 0 && failure != null) {
            throw failure;
        }
        return count == 0 && length > 0 ? -1 : count;
    }

    private boolean isOverdue() {
        if (!stopping && stop.getAsBoolean()) {
            stopping = true;
            firstStopNanos = System.nanoTime();
        }
        return stopping && System.nanoTime() - firstStopNanos > TimeUnit.SECONDS.toNanos(1);
    }

    private ByteBuffer await() throws InterruptedIOException {
        try {
            while (!isOverdue()) {
                ByteBuffer chunk = filled.poll(QUIET_MILLIS, TimeUnit.MILLISECONDS);
                if (chunk != null) {
                    return chunk;
                }
                whenQuiet.run();
            }
            return END;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    @Override
    public void close() {
        reader.interrupt();
    }
}
