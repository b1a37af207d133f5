package io.roce4j.transport;

import io.roce4j.transport.internal.verbs.SoftEventLoop;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * One place to wait for everything that a device does. Callbacks run one at a time, so what only they touch needs no lock,
 * and they may call any verb that does not wait. On UDP the loop has a thread of its own, which keeps the JVM alive. On a
 * simulated network it runs whenever the network does, in virtual time.
 *
 * <p>Any thread may call it. The connection manager's objects report to it through {@code Listener.onRequest}, {@code
 * Connection.onStateChange}, {@code connectAsync} and {@code acceptAsync}. The loop completes its futures itself, so the
 * stages that depend on them run there too.
 */
public interface EventLoop extends Executor, Resource {
    /** Starts a loop, which runs until it or its device is closed. A device can have several. */
    static EventLoop start(Device device) {
        return SoftEventLoop.start(device);
    }

    /** Gives {@code handler} every completion of {@code cq}, those that wait included, in place of any earlier handler. */
    void onCompletion(CompletionQueue cq, Consumer<Completion> handler);

    /** Gives {@code handler} every async event of the device, those that wait included, in place of any earlier handler. */
    void onEvent(Consumer<AsyncEvent> handler);

    /**
     * Names who gets what a callback throws; an {@link Error} or a checked exception comes as the cause of a {@link
     * CompletionException}. By default it is the thread's handler of uncaught exceptions, which also gets what {@code handler}
     * throws. The loop goes on.
     */
    void onError(Consumer<RuntimeException> handler);

    /** Wakes the loop to run {@code task}. Throws {@link java.util.concurrent.RejectedExecutionException} if the loop is closed. */
    @Override
    void execute(Runnable task);

    /** Runs {@code task} once after {@code delay}, unless the result is closed first. */
    Resource schedule(Duration delay, Runnable task);

    /**
     * Posts {@code request}, signalled or not, and returns its completion, which then goes to no completion queue. The
     * future fails with {@link RequestFailedException} if the request does, or if its queue pair is reset or closed.
     */
    CompletableFuture<Completion> submit(QueuePair qp, SendRequest request);

    /**
     * Waits for {@code future} from outside the loop. Unlike {@link CompletableFuture#get} it runs a simulated network, and
     * its timeout is then virtual.
     */
    <T> T await(CompletableFuture<T> future, Duration timeout)
            throws InterruptedException, ExecutionException, TimeoutException;

    /** Starts no further callback, and fails the unfinished futures with a CLOSED {@link VerbsException}. It does not wait. */
    @Override
    void close();
}
