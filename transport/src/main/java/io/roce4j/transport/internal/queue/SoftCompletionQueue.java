package io.roce4j.transport.internal.queue;

import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Watch;
import io.roce4j.transport.internal.host.Host;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A completion queue. */
public final class SoftCompletionQueue extends DeviceObject implements CompletionQueue {
    private enum Notify {
        NONE,
        SOLICITED,
        ALL
    }

    private final @Nullable SoftCompletionChannel channel;
    private final ArrayDeque<Completion> entries = new ArrayDeque<>();
    private final BooleanSupplier hasEntries = this::hasEntries;
    private Host.@Nullable CompletionSink sink;
    public final Watch<Completion> watch = new Watch<>(() -> engine.isClosed() ? null : entries.pollFirst());

    /** The queue pairs in ERR that have lost a completion here, until a waiter has been told. */
    private final Set<QpContext> losers = new HashSet<>();

    /** The queue pairs between RTR and ERR whose receives complete here. */
    private int receivers;

    /** The last of them to end, if it shares its receives and so has flushed none, until a waiter has been woken. */
    private @Nullable QpContext endedQuietly;

    private int capacity;
    private Notify notify = Notify.NONE;
    private boolean timestamps;
    private boolean overflowed;
    private boolean overflowing;

    /** Creates a queue of a capacity that {@link #checkCapacity} accepts. */
    public SoftCompletionQueue(Engine engine, int capacity, @Nullable SoftCompletionChannel channel) {
        super(engine, "completion queue");
        this.capacity = capacity;
        this.channel = channel;
        if (channel != null) {
            use(channel);
        }
    }

    /** Returns {@code capacity} if a queue can have it. */
    public static int checkCapacity(int capacity) {
        return Checks.inRange("the capacity of a completion queue", capacity, 1, DeviceLimits.MAX_CQ_ENTRIES);
    }

    /** Has {@code elsewhere} take every completion, and returns this queue. */
    public SoftCompletionQueue divertTo(Host.CompletionSink elsewhere) {
        sink = elsewhere;
        return this;
    }

    long timestamp() {
        return timestamps ? engine.driver.now() : 0;
    }

    /** Adds a completion, and tells whether there was room. */
    boolean add(QpContext qp, Completion completion, boolean solicited) {
        if (sink != null) {
            return sink.add(completion, solicited);
        }
        if (entries.size() == capacity) {
            if (!overflowing) {
                engine.raise(AsyncEvent.Type.CQ_ERROR, this);
            }
            overflowed = true;
            overflowing = true;
            losers.add(qp);
            engine.announce();
            return false;
        }
        overflowing = false;
        entries.addLast(completion);
        watch.signal();
        if (channel != null
                && (notify == Notify.ALL || (notify == Notify.SOLICITED && (solicited || !completion.isSuccess())))) {
            notify = Notify.NONE;
            if (!channel.fired.contains(this)) {
                channel.fired.add(this);
            }
        }
        engine.announce();
        return true;
    }

    void receiverStarted() {
        receivers++;
        endedQuietly = null;
    }

    void receiverEnded(QpContext qp) {
        if (--receivers == 0 && qp.sharesReceives) {
            endedQuietly = qp;
        }
    }

    /** Drops what a waiter was to be told about {@code qp}. */
    void forget(QpContext qp) {
        losers.remove(qp);
        endedQuietly = qp.equals(endedQuietly) ? null : endedQuietly;
    }

    @Override
    public @Nullable Completion poll() {
        engine.lock();
        try {
            driveIfEmpty();
            return entries.pollFirst();
        } finally {
            engine.unlock();
        }
    }

    @Override
    public int poll(Completion[] into) {
        engine.lock();
        try {
            driveIfEmpty();
            int count = Math.min(into.length, entries.size());
            for (int i = 0; i < count; i++) {
                into[i] = entries.removeFirst();
            }
            return count;
        } finally {
            engine.unlock();
        }
    }

    @Override
    public Optional<Completion> await(Duration timeout) throws InterruptedException {
        engine.lock();
        try {
            requireOpen();
            if (entries.isEmpty()) {
                engine.await(
                        () -> isClosed() || !entries.isEmpty() || !losers.isEmpty() || endedQuietly != null, timeout);
                requireOpen();
            }
            if (entries.isEmpty()) {
                endedQuietly = null;
                requireNoLoss();
            }
            return Optional.ofNullable(entries.pollFirst());
        } finally {
            engine.unlock();
        }
    }

    @Override
    public List<Completion> drain() {
        return get(() -> {
            List<Completion> all = List.copyOf(entries);
            entries.clear();
            return all;
        });
    }

    @Override
    public void requestNotify() {
        arm(Notify.ALL);
    }

    @Override
    public void requestNotifySolicited() {
        arm(Notify.SOLICITED);
    }

    @Override
    public void enableTimestamps() {
        run(() -> timestamps = true);
    }

    @Override
    public int capacity() {
        return get(() -> capacity);
    }

    @Override
    public void resize(int newCapacity) {
        run(() -> {
            Checks.argument(
                    checkCapacity(newCapacity) >= entries.size(),
                    "the queue holds " + entries.size() + " completions, more than the new capacity of " + newCapacity);
            capacity = newCapacity;
        });
    }

    @Override
    public boolean hasOverflowed() {
        return get(() -> overflowed);
    }

    @Override
    protected void onClose() {
        watch.stop();
        if (channel != null) {
            channel.fired.remove(this);
        }
    }

    private void arm(Notify wanted) {
        run(() -> {
            Checks.argument(channel != null, "the completion queue was created without a channel");
            notify = notify == Notify.ALL ? notify : wanted;
        });
    }

    private void requireNoLoss() {
        if (!losers.isEmpty()) {
            losers.clear();
            throw new VerbsException(
                    VerbsException.Reason.FULL,
                    "the completion queue overflowed its " + capacity
                            + " entries: completions were lost, and their queue pairs are in ERR");
        }
    }

    private boolean hasEntries() {
        return !entries.isEmpty();
    }

    private void driveIfEmpty() {
        requireOpen();
        if (entries.isEmpty()) {
            engine.driver.poll(hasEntries);
        }
    }
}
