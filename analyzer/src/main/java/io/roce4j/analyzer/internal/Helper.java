package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.internal.decode.Decoder;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A thread that runs its tasks in order, and fills batches while it has none. More busy threads than cores would take
 * turns, and each would find its cache cold.
 */
final class Helper implements Executor {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Queue<Decoder> free = new ConcurrentLinkedQueue<>();
    private final Semaphore work = new Semaphore(0);
    private volatile boolean stopped;

    /** {@code fill} gets a free batch, and what takes that back. */
    Helper(String name, BiConsumer<Decoder, Consumer<Decoder>> fill) {
        Thread thread = new Thread(() -> run(fill), name);
        thread.setDaemon(true); // It may be stuck reading a pipe when the analysis has ended.
        thread.start();
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        work.release();
    }

    void give(Decoder batch) {
        free.add(batch);
        work.release();
    }

    void stop() {
        stopped = true;
        work.release();
    }

    private void run(BiConsumer<Decoder, Consumer<Decoder>> fill) {
        for (work.acquireUninterruptibly(); !stopped; work.acquireUninterruptibly()) {
            Runnable task = tasks.poll();
            if (task != null) {
                task.run();
            } else {
                fill.accept(free.remove(), this::give);
            }
        }
    }
}
