package io.roce4j.transport.internal.verbs;

import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RequestFailedException;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Job;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.engine.Watch;
import io.roce4j.transport.internal.queue.SoftCompletionQueue;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An event loop: a queue of tasks, which the device's objects fill as things happen, so that nothing is ever scanned. */
public final class SoftEventLoop implements EventLoop, Job, Watch.Runner {
    /** So many tasks run before the loops of other simulated devices get their turn. */
    private static final int BATCH = 64;

    private final Engine engine;
    private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    private final Set<CompletableFuture<?>> unfinished = new LinkedHashSet<>();
    private final Set<Timers.Timer> timers = new HashSet<>();
    /** A future keeps each action that is added to it, so one is added for all waits. */
    private final Set<CompletableFuture<?>> awaited = Collections.newSetFromMap(new WeakHashMap<>());

    private volatile @Nullable Consumer<RuntimeException> errorHandler;
    private volatile @Nullable Thread running;
    private volatile boolean closed;

    private SoftEventLoop(Engine engine) {
        this.engine = engine;
    }

    /** See {@link EventLoop#start}. */
    public static EventLoop start(Device device) {
        SoftEventLoop loop = new SoftEventLoop(((SoftDevice) device).engine);
        loop.engine.run(() -> {
            loop.engine.requireOpen();
            loop.engine.driver.start(loop);
        });
        return loop;
    }

    /** Returns {@code loop} as its implementation, having checked that it is open and belongs to {@code device}. */
    public static SoftEventLoop of(Device device, EventLoop loop) {
        if (!(loop instanceof SoftEventLoop soft) || soft.engine != ((SoftDevice) device).engine) {
            throw Checks.invalid("the event loop belongs to another device");
        }
        soft.requireOpen();
        return soft;
    }

    @Override
    public void offer(Runnable task) {
        if (!closed) {
            tasks.addLast(task);
            engine.announce();
        }
    }

    /** Has {@code future} fail if the loop ends first. The caller holds the lock. */
    @SuppressWarnings("CollectionUndefinedEquality") // identity is meant, and the order keeps simulations repeatable
    public <T> CompletableFuture<T> track(CompletableFuture<T> future) {
        unfinished.add(future);
        whenDone(future, () -> unfinished.remove(future));
        return future;
    }

    @Override
    public void onCompletion(CompletionQueue cq, Consumer<Completion> handler) {
        run(() -> {
            SoftCompletionQueue queue = DeviceObject.of(engine, SoftCompletionQueue.class, cq);
            queue.watch.start(this, handler);
        });
    }

    @Override
    public void onEvent(Consumer<AsyncEvent> handler) {
        run(() -> engine.events.watch.start(this, handler));
    }

    @Override
    public void onError(Consumer<RuntimeException> handler) {
        errorHandler = Objects.requireNonNull(handler);
    }

    @Override
    public void execute(Runnable task) {
        Objects.requireNonNull(task);
        engine.run(() -> {
            if (closed || engine.isClosed()) {
                throw new RejectedExecutionException("the event loop is closed");
            }
            offer(task);
        });
    }

    @Override
    public Resource schedule(Duration delay, Runnable task) {
        Objects.requireNonNull(task);
        AtomicBoolean cancelled = new AtomicBoolean();
        return engine.locked(() -> {
            requireOpen();
            Timers.Timer timer = engine.timers.createKnowing(fired -> {
                timers.remove(fired);
                offer(() -> {
                    if (!cancelled.get()) {
                        task.run();
                    }
                });
            });
            timers.add(timer);
            timer.set(engine.driver.now() + Engine.nanos(delay));
            return () -> {
                cancelled.set(true);
                engine.run(() -> {
                    timers.remove(timer);
                    timer.discard();
                });
            };
        });
    }

    @Override
    public CompletableFuture<Completion> submit(QueuePair qp, SendRequest request) {
        CompletableFuture<Completion> future = new CompletableFuture<>();
        return engine.locked(() -> {
            requireOpen();
            DeviceObject.of(engine, SoftQueuePair.class, qp)
                    .post(
                            request,
                            completion -> offer(() -> {
                                if (completion.isSuccess()) {
                                    future.complete(completion);
                                } else {
                                    future.completeExceptionally(new RequestFailedException(completion));
                                }
                            }));
            return track(future);
        });
    }

    @Override
    @SuppressWarnings("CollectionUndefinedEquality") // identity is meant
    public <T> T await(CompletableFuture<T> future, Duration timeout)
            throws InterruptedException, ExecutionException, TimeoutException {
        Checks.state(
                !Thread.currentThread().equals(running), "a callback cannot wait for its own loop: use thenAccept");

        engine.lock();
        try {
            if (awaited.add(future)) {
                whenDone(future, engine::announce);
            }
            if (!future.isDone() && !engine.driver.await(future::isDone, Engine.nanos(timeout))) {
                throw new TimeoutException("no result in " + timeout);
            }
        } finally {
            engine.unlock();
        }
        return future.get();
    }

    @Override
    public void close() {
        List<CompletableFuture<?>> abandoned = engine.locked(() -> {
            closed = true;
            tasks.clear();
            timers.forEach(Timers.Timer::discard);
            timers.clear();
            engine.announce();
            return List.copyOf(unfinished);
        });
        abandoned.forEach(future -> future.completeExceptionally(closedException()));
    }

    @Override
    public boolean isReady() {
        return closed || engine.isClosed() || !tasks.isEmpty();
    }

    @Override
    public boolean runReady() {
        boolean goesOn = false;
        running = Thread.currentThread();
        try {
            // What closing the device has caused, such as the ends of connections, is still reported.
            boolean last = engine.isClosed();
            for (int count = 0; (last || count < BATCH) && runNext(); ) {
                count++;
            }
            goesOn = !last && !closed;
        } finally {
            running = null;
            if (!goesOn) {
                close();
            }
        }
        return goesOn;
    }

    private boolean runNext() {
        Runnable task = take(tasks::pollFirst);
        try {
            if (task != null) {
                task.run();
            }
        } catch (Throwable thrown) {
            report(thrown);
        }
        return task != null;
    }

    private void report(Throwable thrown) {
        Consumer<RuntimeException> handler = errorHandler;
        try {
            if (handler == null) {
                reportUncaught(thrown);
            } else {
                handler.accept(
                        thrown instanceof RuntimeException unchecked ? unchecked : new CompletionException(thrown));
            }
        } catch (Throwable fromHandler) {
            reportUncaught(fromHandler);
        }
    }

    private static void reportUncaught(Throwable thrown) {
        try {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), thrown);
        } catch (Throwable ignored) {
            // As the JVM ignores it: nobody is left to tell.
        }
    }

    @Override
    public <T> @Nullable T take(Supplier<@Nullable T> source) {
        engine.lock();
        try {
            return closed ? null : source.get();
        } finally {
            engine.unlock();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the action cannot fail
    private void whenDone(CompletableFuture<?> future, Runnable action) {
        future.whenComplete((value, thrown) -> engine.run(action));
    }

    private void run(Runnable action) {
        engine.run(() -> {
            requireOpen();
            action.run();
        });
    }

    private void requireOpen() {
        engine.requireOpen();
        if (closed) {
            throw closedException();
        }
    }

    private static VerbsException closedException() {
        return new VerbsException(VerbsException.Reason.CLOSED, "the event loop is closed");
    }
}
