package io.roce4j.transport.internal.engine;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hands the items of one queue to a callback on an event loop, if one was named. It is used under the device's lock. */
public final class Watch<T> {
    /** An event loop. */
    public interface Runner {
        /** Queues {@code task}, unless the loop is closed. The caller holds the lock. */
        void offer(Runnable task);

        /** Asks {@code source} under the lock, unless the loop is closed. */
        <V> @Nullable V take(Supplier<@Nullable V> source);
    }

    private final Supplier<@Nullable T> source;
    private @Nullable Subscriber subscriber;

    /** It takes one item a task, so that a busy queue shuts nothing out and a callback that throws loses nothing. */
    private final class Subscriber implements Runnable, Supplier<@Nullable T> {
        private final Runner loop;
        private final Consumer<T> handler;
        private boolean queued;

        Subscriber(Runner loop, Consumer<T> handler) {
            this.loop = loop;
            this.handler = handler;
        }

        @Override
        public void run() {
            T item = loop.take(this);
            if (item != null) {
                handler.accept(item);
            }
        }

        @Override
        public @Nullable T get() {
            queued = false;
            T item = equals(subscriber) ? source.get() : null;
            if (item != null) {
                signal();
            }
            return item;
        }
    }

    /** Watches a queue whose head {@code source} removes, or returns null. */
    public Watch(Supplier<@Nullable T> source) {
        this.source = source;
    }

    /** Has {@code loop} give every item to {@code handler}, in place of any earlier one. */
    public void start(Runner loop, Consumer<T> handler) {
        subscriber = new Subscriber(loop, Objects.requireNonNull(handler));
        signal();
    }

    /** Hands over nothing more. */
    public void stop() {
        subscriber = null;
    }

    /** Notes that the queue may have an item. */
    public void signal() {
        if (subscriber != null && !subscriber.queued) {
            subscriber.queued = true;
            subscriber.loop.offer(subscriber);
        }
    }
}
