package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.PacketSink;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes decoded packets in batches to a second thread, which takes them in order. The result is that of one thread. */
final class Handover implements PacketSink, AutoCloseable {
    private static final int BATCH = 1024;
    private static final int BATCHES = 8;

    /** At first the JIT compiler makes better use of the second core, and a short capture is done by then. */
    private static final int BATCHES_ALONE = 500;

    private static final class Batch {
        final Packet[] packets = new Packet[BATCH];
        int size;

        /** Runs on the second thread after the packets. */
        @Nullable
        Runnable then;

        boolean last;

        Batch() {
            Arrays.setAll(packets, unused -> new Packet());
        }
    }

    private final BlockingQueue<Batch> empty = new ArrayBlockingQueue<>(BATCHES);
    private final BlockingQueue<Batch> full = new ArrayBlockingQueue<>(BATCHES);
    private final Consumer<Packet> consumer;

    private int batchesAlone = BATCHES_ALONE;
    private Batch filling = new Batch();
    private volatile @Nullable Throwable failure;

    Handover(Consumer<Packet> consumer) {
        this.consumer = consumer;
    }

    @Override
    public Packet claim() {
        return filling.packets[filling.size];
    }

    @Override
    public void publish(Packet packet) {
        if (++filling.size == BATCH) {
            send();
        }
    }

    /** Runs a task on the second thread, in its place among the packets. */
    void inOrder(Runnable task) {
        filling.then = task;
        send();
    }

    private void send() {
        if (batchesAlone > 0) {
            process(filling);
            if (--batchesAlone == 0) {
                startThread();
            }
            return;
        }
        full.add(filling);
        filling = take(empty);
        rethrow();
    }

    private void startThread() {
        for (int i = 1; i < BATCHES; i++) {
            empty.add(new Batch());
        }
        Thread thread = new Thread(this::consume, "roce-tracker");
        thread.setDaemon(true);
        thread.start();
    }

    private void consume() {
        boolean last = false;
        while (!last) {
            Batch batch = take(full);
            try {
                if (failure == null) {
                    process(batch);
                }
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            last = batch.last;
            batch.size = 0;
            empty.add(batch);
        }
    }

    private void process(Batch batch) {
        Packet[] packets = batch.packets;
        int size = batch.size;
        Runnable then = batch.then;
        batch.size = 0;
        batch.then = null;
        for (int i = 0; i < size; i++) {
            consumer.accept(packets[i]);
        }
        if (then != null) {
            then.run();
        }
    }

    /** Waits until every packet has been taken. */
    @Override
    public void close() {
        if (batchesAlone > 0) {
            process(filling);
            return;
        }
        filling.last = true;
        full.add(filling);
        for (int returned = 0; returned < BATCHES; returned++) {
            take(empty);
        }
        rethrow();
    }

    private void rethrow() {
        Throwable thrown = failure;
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown != null) {
            throw new IllegalStateException("the analysis failed: " + thrown, thrown);
        }
    }

    /** The other thread always gives a batch back soon, so an interrupt is kept for the next read to act on. */
    private static Batch take(BlockingQueue<Batch> queue) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return queue.take();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
