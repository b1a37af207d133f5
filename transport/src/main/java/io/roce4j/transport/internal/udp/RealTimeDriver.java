package io.roce4j.transport.internal.udp;

import io.netty.util.NetUtil;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.internal.engine.Driver;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Job;
import io.roce4j.transport.internal.engine.Taps;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.fault.FaultInjector;
import io.roce4j.transport.internal.link.Link;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Runs engines in real time. A thread that polls busily runs them directly, which saves two thread switches a message,
 * and the device's own thread then stands by. When the polling stops, that thread takes over after a millisecond.
 */
final class RealTimeDriver implements Driver {

    /** Polls closer together than this count as busy polling. */
    private static final long BUSY_GAP = 100_000;

    private static final long STANDBY = 1_000_000;
    /** How long a thread keeps looking for packets after the last one, since waking up costs about as much. */
    private static final long SPIN = 50_000;

    private static final long FULL_SOCKET_PAUSE = 50_000;
    private static final long HAND_OVER_INTERVAL = 20_000;
    private static final long AWAKE = -1;
    private static final long LONG_AGO = -STANDBY;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final long origin = System.nanoTime();
    private final long epoch = Duration.between(Instant.EPOCH, Instant.now()).toNanos();
    private final WeakReference<@Nullable RealTimeDriver> self = new WeakReference<>(this);
    private final Poller poller;
    private final Engine[] engines;
    private final Thread thread;
    private volatile long busyPollSeen = LONG_AGO;
    private long lastPollEnd = LONG_AGO;
    private long lastWork = LONG_AGO;
    private long lastHandOver = LONG_AGO;
    private long asleepUntil = AWAKE;
    private int waiters;
    private BooleanSupplier hostWork = () -> false;

    RealTimeDriver(Poller poller, List<? extends Link> links, DeviceOptions options) throws IOException {
        this.poller = poller;
        RandomGenerator random = Engine.randomFor(options, new SecureRandom());
        Taps taps = new Taps(this, options);
        FaultInjector faults = new FaultInjector(this, random.nextLong(), options.loss());
        engines = links.stream()
                .map(link -> new Engine(link, this, taps, faults, options, random))
                .toArray(Engine[]::new);
        thread = new Thread(
                this::runInBackground,
                "roce4j " + NetUtil.toAddressString(links.get(0).address()));
        thread.setDaemon(true);
    }

    List<Engine> engines() {
        return List.of(engines);
    }

    void begin() {
        thread.start();
    }

    @Override
    public ReentrantLock lock() {
        return lock;
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public long epoch() {
        return epoch;
    }

    @Override
    public void poll(BooleanSupplier done) {
        if (isClosed()) {
            // Only an event loop's last futures are waited for now.
            lastPollEnd = now();
            return;
        }
        PollingThread.polls(this, self);
        long start = now();
        boolean busy = start - lastPollEnd < BUSY_GAP;
        if (busy) {
            busyPollSeen = start;
            wake();
        }
        lastPollEnd = turn(done, busy) ? lastWork : start;
        yieldLock();
    }

    @Override
    public boolean await(BooleanSupplier done, long timeoutNanos) throws InterruptedException {
        long start = now();
        long deadline = start + timeoutNanos;
        do {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            poll(done);
            if (done.getAsBoolean()) {
                return true;
            }
        } while (lastPollEnd < deadline && lastPollEnd - Math.max(start, lastWork) < SPIN);
        handBack();
        waiters++;
        try {
            for (long left = deadline - now(); left > 0 && !done.getAsBoolean(); ) {
                left = changed.awaitNanos(left);
            }
        } finally {
            waiters--;
        }
        return done.getAsBoolean();
    }

    @Override
    public void start(Job job) {
        Thread runner = new Thread(
                () -> {
                    while (job.runReady()) {
                        awaitReady(job);
                    }
                },
                thread.getName() + " event loop");
        runner.setDaemon(false);
        runner.start();
    }

    private void awaitReady(Job job) {
        engines[0].lock();
        try {
            if (!job.isReady()) {
                await(job::isReady, Long.MAX_VALUE / 2);
            }
        } catch (InterruptedException ignored) {
            // A callback left its thread interrupted. Only closing ends a job.
        } finally {
            engines[0].unlock();
        }
    }

    @Override
    public boolean turnIsNear() {
        return asleepUntil == AWAKE;
    }

    @Override
    public void serve(int fd, BooleanSupplier work) {
        try {
            poller.watch(fd);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        hostWork = work;
    }

    @Override
    public void beforeUnlock() {
        for (Engine engine : engines) {
            if (waiters > 0 && engine.takeNews()) {
                changed.signalAll();
            }
            if (asleepUntil != AWAKE
                    && (engine.hasOutput()
                            || engine.link.hasInput()
                            || engine.timers.earliest() < asleepUntil
                            || engine.isClosed())) {
                wake();
            }
        }
    }

    /** Ends the standby of the device's own thread. It needs no lock. */
    void handBack() {
        busyPollSeen = LONG_AGO;
        LockSupport.unpark(thread);
    }

    /** With {@code mayHold}, ACKs wait once {@code done} holds, to share a datagram with the caller's answer. */
    private boolean turn(BooleanSupplier done, boolean mayHold) {
        boolean worked = false;
        for (Engine engine : engines) {
            worked |= !engine.isClosed() && turn(engine, done, mayHold);
        }
        return worked;
    }

    private boolean turn(Engine engine, BooleanSupplier done, boolean mayHold) {
        boolean worked = engine.hasOutput() && engine.transmit();
        worked |= engine.receive(done);
        worked |= engine.expire();
        if (engine.isUrgent() || (engine.hasOutput() && !(mayHold && done.getAsBoolean()))) {
            worked |= engine.transmit();
        }
        if (worked) {
            lastWork = now();
        } else {
            engine.link.notePause();
        }
        return worked;
    }

    private void wake() {
        if (asleepUntil != AWAKE) {
            asleepUntil = AWAKE;
            poller.wake();
        }
    }

    /** Now and then lets a thread that waits for the lock have it. A plain unlock is over before that thread wakes. */
    @SuppressWarnings({"LockNotBeforeTry", "ThreadPriorityCheck"})
    private void yieldLock() {
        beforeUnlock();
        if (lock.hasQueuedThreads() && now() - lastHandOver > HAND_OVER_INTERVAL) {
            lock.unlock();
            while (lock.hasQueuedThreads() && !lock.isLocked()) {
                Thread.yield();
            }
            lock.lock();
            lastHandOver = now();
        }
    }

    private void runInBackground() {
        while (!isClosed()) {
            long standby = busyPollSeen + STANDBY - now();
            if (standby > 0) {
                LockSupport.parkNanos(standby);
                continue;
            }
            try {
                long sleep = takeBackgroundTurn();
                if (sleep > 0) {
                    poller.await(sleep);
                }
            } catch (RuntimeException | InternalError e) {
                // Such as a failing callback. The queue pairs must go on.
                thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
            }
        }
        engines[0].run(() -> {
            asleepUntil = AWAKE;
            poller.close();
        });
    }

    /** Returns how long the thread may sleep: not at all while there is more to do, or packets are likely to come soon. */
    private long takeBackgroundTurn() {
        lock.lock();
        try {
            asleepUntil = AWAKE;
            if (!isClosed() && hostWork.getAsBoolean()) {
                lastWork = now();
            }
            boolean worked = turn(() -> false, false);
            yieldLock();
            long now = now();
            long next = worked || now - lastWork < SPIN || isClosed() ? now : nextTurn(now);
            if (next > now) {
                asleepUntil = next;
            }
            return next - now;
        } finally {
            lock.unlock();
        }
    }

    private long nextTurn(long now) {
        long next = Timers.NEVER;
        for (Engine engine : engines) {
            if (engine.isClosed()) {
                continue;
            }
            if (engine.link.hasInput() || (engine.hasOutput() && engine.link.isWritable())) {
                return now;
            }
            next = Math.min(
                    Math.min(next, engine.timers.earliest()), engine.hasOutput() ? now + FULL_SOCKET_PAUSE : next);
        }
        return next;
    }

    private boolean isClosed() {
        for (Engine engine : engines) {
            if (!engine.isClosed()) {
                return false;
            }
        }
        return true;
    }
}
