package io.roce4j.probe.internal.fuzz;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Violation;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs our own device's code on another thread, so that an endless loop or a deadlock becomes a verdict. */
final class Watchdog implements AutoCloseable {
    private final Duration limit;
    private final ExecutorService executor = Executors.newCachedThreadPool(new DefaultThreadFactory("roce-fuzz", true));
    private volatile @Nullable Thread worker;

    private boolean leftAThread;

    Watchdog(Duration limit) {
        this.limit = limit;
    }

    /** Turns whatever goes wrong in the task into a {@link Violation}. A thread that hangs is left behind. */
    void run(Runnable task) {
        worker = null;
        Future<?> result = executor.submit(() -> {
            worker = Thread.currentThread();
            task.run();
        });
        // Processor time and blocked time count, but not time in which a loaded machine ran something else.
        long tick = limit.toNanos() / 10;
        long spent = 0;
        long lastCpu = -1;
        while (true) {
            try {
                result.get(tick, TimeUnit.NANOSECONDS);
                return;
            } catch (InterruptedException e) {
                throw TargetLost.interrupted();
            } catch (ExecutionException e) {
                Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
                throw cause instanceof Violation violation
                        ? violation
                        : Harm.EXCEPTION.of(cause + place(cause.getStackTrace()));
            } catch (TimeoutException e) {
                Thread thread = worker;
                if (thread != null) {
                    long cpu = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
                    spent += thread.getState() != Thread.State.RUNNABLE || cpu < 0
                            ? tick
                            : lastCpu < 0 ? 0 : cpu - lastCpu;
                    lastCpu = cpu;
                    if (spent >= limit.toNanos()) {
                        String place = place(thread.getStackTrace());
                        result.cancel(true);
                        leftAThread = true;
                        throw Harm.HANG.of("the device did not return" + place);
                    }
                }
            }
        }
    }

    boolean hasLeftAThread() {
        return leftAThread;
    }

    private static String place(StackTraceElement[] stack) {
        return Arrays.stream(stack)
                .filter(frame -> frame.getClassName().startsWith("io.roce4j"))
                .limit(2)
                .map(frame -> " at " + frame)
                .collect(Collectors.joining());
    }

    @Override
    public void close() {
        executor.shutdownNow();
    }
}
