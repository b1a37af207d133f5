package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * A pipe of records of one size, whose reading end a program holds. The program can poll it, its reads end when the
 * device dies, and we learn when its last copy is closed.
 */
public final class EventPipe {
    private static final int F_SETFL = 4;

    private final Epoll epoll;
    private final int recordSize;
    private final int fd;
    private final long inode;

    /** What the pipe had no room for. */
    private final ArrayDeque<byte[]> backlog = new ArrayDeque<>();

    private int readingEnd;
    private Runnable onAbandoned = this::close;
    private boolean closed;

    public EventPipe(Epoll epoll, int recordSize) {
        int[] ends = new int[2];
        Errno.check(Libc.pipe2(ends, Libc.O_CLOEXEC), "create a pipe");
        this.epoll = epoll;
        this.recordSize = recordSize;
        readingEnd = ends[0];
        fd = ends[1];
        Libc.fcntl(fd, F_SETFL, Libc.O_NONBLOCK);
        inode = Descriptors.inode("self", fd);
        epoll.watch(fd, 0, this::onReady);
    }

    /** Returns what tells this pipe from any other, in every process. */
    public long inode() {
        return inode;
    }

    /** Gives up the reading end, for the caller to pass on and close. */
    public int takeReadingEnd() {
        int end = readingEnd;
        readingEnd = Descriptors.NONE;
        return end;
    }

    /** Tells whether the reading end has yet to be passed on. */
    public boolean hasReadingEnd() {
        return readingEnd != Descriptors.NONE;
    }

    /** Has {@code action} run once no process holds the reading end. */
    public void whenAbandoned(Runnable action) {
        onAbandoned = () -> {
            close();
            action.run();
        };
    }

    /** Adds a record. */
    public void add(byte[] record) {
        if (closed || (backlog.isEmpty() && Libc.write(fd, record, recordSize) == recordSize)) {
            return;
        }
        backlog.add(record);
        if (backlog.size() == 1) {
            epoll.change(fd, Epoll.OUT);
        }
    }

    /** Takes back the records that nobody has read and that are {@code unwanted}, and returns their number. */
    public int retract(Predicate<ByteBuffer> unwanted) {
        if (closed) {
            return 0;
        }
        List<byte[]> unread = new ArrayList<>();
        int reader = Libc.open("/proc/self/fd/" + fd, Libc.O_NONBLOCK | Libc.O_CLOEXEC);
        for (byte[] record = new byte[recordSize]; Libc.read(reader, record, recordSize) == recordSize; ) {
            unread.add(record.clone());
        }
        Descriptors.close(reader);
        unread.addAll(backlog);
        backlog.clear();
        int before = unread.size();
        unread.removeIf(record -> unwanted.test(ByteBuffer.wrap(record).order(ByteOrder.nativeOrder())));
        unread.forEach(this::add);
        return before - unread.size();
    }

    /** Ends the program's reads. */
    public void close() {
        if (!closed) {
            closed = true;
            backlog.clear();
            epoll.forget(fd);
            Descriptors.close(fd);
            Descriptors.close(takeReadingEnd());
        }
    }

    private void onReady(int events) {
        if ((events & Epoll.ERROR) != 0) {
            onAbandoned.run();
            return;
        }
        while (!backlog.isEmpty() && Libc.write(fd, backlog.getFirst(), recordSize) == recordSize) {
            backlog.removeFirst();
        }
        if (backlog.isEmpty()) {
            epoll.change(fd, 0);
        }
    }
}
