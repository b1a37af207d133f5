package io.roce4j.transport.internal.udp;

import io.netty.channel.epoll.EpollEventArray;
import io.netty.channel.epoll.Native;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** Lets one thread sleep until a socket is readable, a time has passed, or another thread wakes it. */
final class Poller {
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long LONGEST_SLEEP = 3600 * NANOS_PER_SECOND;

    private final FileDescriptor epoll = Native.newEpollCreate();
    private final FileDescriptor wakeUp = Native.newEventFd();
    private final FileDescriptor timer = Native.newTimerFd();
    private final EpollEventArray events = NettyCalls.newEvents(4);

    Poller() throws IOException {
        // Edge-triggered, so that neither needs to be read.
        Native.epollCtlAdd(epoll.intValue(), wakeUp.intValue(), Native.EPOLLIN | Native.EPOLLET);
        Native.epollCtlAdd(epoll.intValue(), timer.intValue(), Native.EPOLLIN | Native.EPOLLET);
    }

    void watch(FileDescriptor socket) throws IOException {
        Native.epollCtlAdd(epoll.intValue(), socket.intValue(), Native.EPOLLIN);
    }

    /** Closes {@code socket} such that its port is free at once, even while a thread sleeps here. */
    void closeWatched(FileDescriptor socket) {
        try {
            Native.epollCtlDel(epoll.intValue(), socket.intValue());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            Sockets.close(socket);
        }
    }

    /** Sleeps for at most {@code nanos}, which must be positive. */
    @SuppressWarnings("deprecation") // the only public form with a timeout
    void await(long nanos) {
        long wait = Math.min(nanos, LONGEST_SLEEP);
        try {
            Native.epollWait(epoll, events, timer, (int) (wait / NANOS_PER_SECOND), (int) (wait % NANOS_PER_SECOND));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void wake() {
        Native.eventFdWrite(wakeUp.intValue(), 1);
    }

    void close() {
        NettyCalls.free(events);
        List.of(epoll, wakeUp, timer).forEach(Sockets::close);
    }
}
