package io.roce4j.transport.internal.engine;

import java.util.Comparator;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * One-shot timers. Postponing or cancelling one, which happens on every ACK, only writes a field: the timer keeps its
 * place in the queue, and is moved when that place comes up.
 */
public final class Timers {
    /** The deadline of a timer that is not running. */
    public static final long NEVER = Long.MAX_VALUE;

    private final TreeSet<Timer> queue = new TreeSet<>(
            Comparator.<Timer>comparingLong(timer -> timer.queuedFor).thenComparingLong(timer -> timer.serial));
    private long created;
    private long earliest = NEVER;

    /** A timer that can be set again and again. */
    public final class Timer {
        private final long serial = created++;
        private final Consumer<Timer> action;
        private long deadline = NEVER;
        private long queuedFor = NEVER;

        private Timer(Consumer<Timer> action) {
            this.action = action;
        }

        /** Has the action run at {@code time}, in place of any earlier setting. */
        public void set(long time) {
            deadline = time;
            if (time < queuedFor) {
                requeue();
            }
        }

        /** Stops the timer. */
        public void cancel() {
            deadline = NEVER;
        }

        /** Stops a timer that will not be set again soon, so that the queue lets go of it. */
        public void discard() {
            cancel();
            requeue();
        }

        /** Tells whether the timer is running. */
        public boolean isSet() {
            return deadline != NEVER;
        }

        private void requeue() {
            queue.remove(this);
            queuedFor = deadline;
            if (isSet()) {
                queue.add(this);
            }
            earliest = queue.isEmpty() ? NEVER : queue.first().queuedFor;
        }
    }

    /** Creates a timer that is not running. */
    public Timer create(Runnable action) {
        return new Timer(timer -> action.run());
    }

    /** Like {@link #create(Runnable)}, for an action that needs its timer. */
    public Timer createKnowing(Consumer<Timer> action) {
        return new Timer(action);
    }

    /** Returns a time before which nothing is due. */
    public long earliest() {
        return earliest;
    }

    /** Runs the actions that are due, and tells whether there were any. */
    boolean expire(long now) {
        boolean any = false;
        while (earliest <= now) {
            Timer timer = queue.first();
            if (timer.deadline <= now) {
                timer.discard();
                timer.action.accept(timer);
                any = true;
            } else {
                timer.requeue();
            }
        }
        return any;
    }
}
