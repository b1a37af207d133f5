package io.roce4j.run.internal.os;

import com.sun.jna.Platform;
import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntConsumer;

/** Calls a handler for each descriptor that is ready. It is used under the device's lock. */
public final class Epoll {
    public static final int IN = 1;
    static final int OUT = 4;
    static final int ERROR = 8;

    private static final int ADD = 1;
    private static final int DELETE = 2;
    private static final int MODIFY = 3;
    private static final int BATCH = 256;

    /** {@code struct epoll_event} is packed on x86-64 alone. */
    private static final int DATA = Platform.isIntel() ? 4 : 8;

    private static final int EVENT_SIZE = DATA + Long.BYTES;

    private final int epoll = Errno.check(Libc.epollCreate1(Libc.O_CLOEXEC), "create an epoll instance");
    private final ByteBuffer events = Libc.struct(BATCH * EVENT_SIZE);
    private final long eventsAddress = Libc.addressOf(events);

    /** By a number that is never used again, since a descriptor's may be while its event still waits. */
    private final Map<Long, IntConsumer> handlers = new HashMap<>();

    private final Map<Integer, Long> keys = new HashMap<>();
    private long lastKey;
    private int ready;

    /** Starts to watch {@code fd}. */
    public void watch(int fd, int interest, IntConsumer handler) {
        control(ADD, fd, interest, ++lastKey);
        handlers.put(lastKey, handler);
        keys.put(fd, lastKey);
    }

    void change(int fd, int interest) {
        control(MODIFY, fd, interest, Objects.requireNonNull(keys.get(fd)));
    }

    /** Stops watching {@code fd}. */
    public void forget(int fd) {
        handlers.remove(keys.remove(fd));
        control(DELETE, fd, 0, 0);
    }

    /** Returns a descriptor that is readable while any of the watched ones is ready. */
    public int fd() {
        return epoll;
    }

    /**
     * Handles what is ready now, and tells whether anything was. Closed files come first, so that later commands find
     * their ports free.
     */
    public boolean dispatch() {
        ready = Libc.epollWait(epoll, eventsAddress, BATCH, 0);
        dispatch(ERROR);
        dispatch(0);
        return ready > 0;
    }

    public void close() {
        Descriptors.close(epoll);
    }

    private void dispatch(int error) {
        for (int at = 0; at < ready * EVENT_SIZE; at += EVENT_SIZE) {
            int happened = events.getInt(at);
            IntConsumer handler = (happened & ERROR) == error ? handlers.get(events.getLong(at + DATA)) : null;
            if (handler != null) {
                handler.accept(happened);
            }
        }
    }

    private void control(int operation, int fd, int interest, long key) {
        ByteBuffer event = ByteBuffer.allocate(EVENT_SIZE).order(ByteOrder.nativeOrder());
        event.putInt(0, interest).putLong(DATA, key);
        Errno.check(Libc.epollCtl(epoll, operation, fd, event.array()), "watch a descriptor");
    }
}
