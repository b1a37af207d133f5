package io.roce4j.transport.internal.engine;

import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The life cycle that all objects of a device share: they are counted, they use each other, and they close. */
public abstract class DeviceObject implements Resource {
    protected final Engine engine;
    private final String kind;
    private final List<DeviceObject> used = new ArrayList<>(1);
    private @Nullable Map<String, Integer> users;
    private boolean closed;

    /** Creates an object whose {@code kind} is a noun for messages. Nothing may fail after this. */
    protected DeviceObject(Engine engine, String kind) {
        this.engine = engine;
        this.kind = kind;
        engine.requireOpen();
        if (engine.census.getOrDefault(kind, 0) == DeviceLimits.MAX_OBJECTS) {
            throw new VerbsException(
                    VerbsException.Reason.FULL,
                    "the device has its " + DeviceLimits.MAX_OBJECTS + " objects of the kind " + kind);
        }
        count(engine.census, kind, 1);
    }

    /** Returns {@code handle} as its implementation, having checked that it is open and belongs to {@code engine}. */
    public static <T extends DeviceObject> T of(Engine engine, Class<T> type, Resource handle) {
        if (!(Objects.requireNonNull(handle) instanceof DeviceObject object) || object.engine != engine) {
            throw Checks.invalid(handle + " belongs to another device");
        }
        object.requireOpen();
        return type.cast(object);
    }

    /** Tells whether the object was closed by its own {@link #close}. */
    public final boolean isClosed() {
        return closed;
    }

    /** Throws if the object or its device is closed. */
    public final void requireOpen() {
        engine.requireOpen();
        if (closed) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the " + kind + " is closed");
        }
    }

    /** Keeps {@code other} from being closed until this is closed or {@link #stopUsing} is called. */
    protected final void use(DeviceObject other) {
        if (other.users == null) {
            other.users = new TreeMap<>();
        }
        count(other.users, kind, 1);
        used.add(other);
    }

    /** Undoes {@link #use}. */
    protected final void stopUsing(DeviceObject other) {
        if (used.remove(other)) {
            count(Objects.requireNonNull(other.users), kind, -1);
        }
    }

    /** Throws if other objects use this one, saying that it cannot be {@code changed}. */
    protected final void requireUnused(String changed) {
        if (users != null && !users.isEmpty()) {
            String list = users.entrySet().stream()
                    .map(user -> user.getValue() + " " + user.getKey() + (user.getValue() == 1 ? "" : "s"))
                    .collect(Collectors.joining(", "));
            throw new VerbsException(
                    VerbsException.Reason.BUSY, "the " + kind + " cannot be " + changed + " while in use by " + list);
        }
    }

    /** Runs {@code action} under the lock, if the object is open. */
    protected final <T> T get(Supplier<T> action) {
        return engine.locked(() -> {
            requireOpen();
            return action.get();
        });
    }

    /** Runs {@code action} under the lock, if the object is open. */
    protected final void run(Runnable action) {
        engine.run(() -> {
            requireOpen();
            action.run();
        });
    }

    /** Takes the head of {@code queue}, waiting up to {@code timeout} for one. */
    protected final <T> Optional<T> awaitHead(Queue<? extends T> queue, Duration timeout) throws InterruptedException {
        engine.lock();
        try {
            if (queue.isEmpty()) {
                engine.await(() -> closed || !queue.isEmpty(), timeout);
            }
            requireOpen();
            return Optional.ofNullable(queue.poll());
        } finally {
            engine.unlock();
        }
    }

    /** Lets go of what only the subclass knows of. It may throw before it changes anything, to refuse. */
    protected void onClose() {}

    @Override
    public final void close() {
        engine.run(() -> {
            if (closed || engine.isClosed()) {
                return;
            }
            requireUnused("closed");
            onClose();
            closed = true;
            engine.events.forget(this);
            List.copyOf(used).forEach(this::stopUsing);
            count(engine.census, kind, -1);
            engine.announce();
        });
    }

    @Override
    public String toString() {
        return "the " + kind;
    }

    private static void count(Map<String, Integer> counts, String kind, int change) {
        counts.merge(kind, change, (a, b) -> a + b == 0 ? null : a + b);
    }
}
