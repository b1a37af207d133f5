package io.roce4j.transport.internal.engine;

import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CongestionControl;
import io.roce4j.transport.Counter;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.fault.FaultInjector;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Link;
import io.roce4j.transport.internal.memory.SmallWrites;
import io.roce4j.transport.internal.memory.Staging;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What all objects of one device share, and the three steps of its duty cycle: receive, expire, transmit. */
public final class Engine {
    /** Datagrams per turn: few enough that a flood cannot keep timers and senders waiting. */
    private static final int RECEIVE_BUDGET = 8;

    private static final int SENDERS_PER_TURN = 64;
    private static final Duration LONGEST_WAIT = Duration.ofDays(10_000);

    public final Link link;
    public final Driver driver;
    public final Outbox outbox;
    public final Taps taps;
    public final FaultInjector faults;
    final DelayLine delayLine = new DelayLine(this);
    public final Timers timers = new Timers();
    public final Counters counters = new Counters();
    public final Staging staging = new Staging();
    public final SmallWrites smallWrites = new SmallWrites();
    public final Supplier<CongestionControl> congestionControl;
    public final RandomGenerator random;
    public final Events events = new Events();

    /** Runs as the device closes, while it can still send. */
    public Runnable beforeClose = () -> {};

    public @Nullable Consumer<AsyncEvent> eventSink;
    final Map<String, Integer> census = new HashMap<>();

    private final ReentrantLock lock;
    private final Inbox inbox;

    private final ArrayDeque<Sender> ready = new ArrayDeque<>();
    private long now;
    private boolean urgent;
    private boolean news;
    private volatile boolean closed;

    /** Creates an engine that owns {@code link}. */
    public Engine(
            Link link, Driver driver, Taps taps, FaultInjector faults, DeviceOptions options, RandomGenerator random) {
        this.link = link;
        this.driver = driver;
        this.taps = taps;
        this.faults = faults;
        this.random = random;
        lock = driver.lock();
        congestionControl = options.congestionControl();
        outbox = new Outbox(this);
        inbox = new Inbox(this);
        taps.attach();
    }

    /** Returns the random numbers that {@code options} ask for. */
    public static RandomGenerator randomFor(DeviceOptions options, RandomGenerator unseeded) {
        return options.seed().isPresent() ? new SplittableRandom(options.seed().getAsLong()) : unseeded;
    }

    /** Returns {@code time} in nanoseconds, cut to a range in which deadlines cannot overflow. */
    public static long nanos(Duration time) {
        return time.isNegative() ? 0 : (time.compareTo(LONGEST_WAIT) < 0 ? time : LONGEST_WAIT).toNanos();
    }

    /** Names who gets the packets whose ICRC is good. */
    public void deliverTo(Consumer<Arrival> receiver) {
        inbox.deliverTo(receiver);
    }

    /** Takes the device's lock. */
    @SuppressWarnings("LockNotBeforeTry")
    public void lock() {
        lock.lock();
    }

    /** Lets go of the lock, after sending what must not wait. */
    public void unlock() {
        try {
            if (lock.getHoldCount() == 1) {
                if (urgent && !closed) {
                    transmit();
                }
                driver.beforeUnlock();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Runs {@code action} under the lock. */
    public <T> T locked(Supplier<T> action) {
        lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    /** Runs {@code action} under the lock. */
    public void run(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    /** Waits until {@code done} holds, and tells whether it does. The caller holds the lock. */
    public boolean await(BooleanSupplier done, Duration timeout) throws InterruptedException {
        boolean reached = done.getAsBoolean() || driver.await(() -> closed || done.getAsBoolean(), nanos(timeout));
        requireOpen();
        return reached;
    }

    /** Returns the time at which the present step began. */
    public long now() {
        return now;
    }

    /** Gives {@code sender} a turn, unless it waits for one already. */
    public void schedule(Sender sender) {
        if (!sender.scheduled) {
            sender.scheduled = true;
            ready.addLast(sender);
        }
    }

    /**
     * Like {@link #schedule}, but ahead of those that wait, if they all get their turn in the next round anyway. A request
     * that goes ahead of an ACK shares a datagram with it, since only the last packet of one may be shorter.
     */
    public void scheduleFirst(Sender sender) {
        if (!sender.scheduled && ready.size() < SENDERS_PER_TURN) {
            sender.scheduled = true;
            ready.addFirst(sender);
        } else {
            schedule(sender);
        }
    }

    /** Has the scheduled senders run as soon as possible, not whenever it suits the driver. */
    public void hurry() {
        urgent = true;
    }

    /** Tells whether {@link #hurry} was called since the last {@link #transmit}. */
    public boolean isUrgent() {
        return urgent;
    }

    /** Notes that something happened which a thread may be waiting for. */
    public void announce() {
        news = true;
    }

    /** Tells whether anything was announced since the last call. */
    public boolean takeNews() {
        boolean had = news;
        news = false;
        return had;
    }

    /** Queues an async event. */
    public void raise(AsyncEvent.Type type, Resource source) {
        if (eventSink != null) {
            eventSink.accept(new AsyncEvent(type, source));
            return;
        }
        if (events.size() == DeviceLimits.MAX_PENDING_EVENTS) {
            events.poll();
            counters.add(Counter.EVENTS_LOST);
        }
        events.add(new AsyncEvent(type, source));
        announce();
    }

    /** Handles a few datagrams, fewer once {@code enough} holds, and tells whether there were any. */
    public boolean receive(BooleanSupplier enough) {
        now = driver.now();

        int count = 0;
        while (count < RECEIVE_BUDGET && link.receive(inbox)) {
            count++;
            finishPlacing();
            if (urgent || enough.getAsBoolean()) {
                break;
            }
        }
        return count > 0;
    }

    /** Writes to memory what was held back for a longer run of packets. */
    void finishPlacing() {
        smallWrites.flush();
        staging.finish();
    }

    /** Fires the timers that were due at the last {@link #receive}, and tells whether there were any. */
    public boolean expire() {
        return timers.expire(now);
    }

    /** Gives the scheduled senders one turn each, and tells whether there were any. */
    public boolean transmit() {
        int turns = link.isWritable() ? Math.min(ready.size(), SENDERS_PER_TURN) : 0;
        for (int turn = 0; turn < turns && link.isWritable(); turn++) {
            now = driver.now();
            Sender sender = ready.removeFirst();
            sender.scheduled = false;
            try {
                if (sender.transmit()) {
                    schedule(sender);
                }
            } catch (RuntimeException | Error e) {
                sender.onFault(e);
            }
        }
        urgent = false;
        staging.finish();
        link.flush();
        return turns > 0;
    }

    /** Tells whether a sender waits for its turn, or packets for the link. */
    public boolean hasOutput() {
        return !ready.isEmpty() || !link.isWritable();
    }

    /** Tells whether the device is closed. */
    public boolean isClosed() {
        return closed;
    }

    /** Throws if the device is closed. */
    public void requireOpen() {
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the device is closed");
        }
    }

    /** Gives every sender a last turn, then closes the link and the recording. */
    public void close() {
        if (closed) {
            return;
        }
        beforeClose.run();
        for (int waiting = ready.size(); waiting >= 0; waiting -= SENDERS_PER_TURN) {
            transmit();
        }
        closed = true;
        events.drain();
        announce();
        link.close();
        taps.detach();
    }
}
