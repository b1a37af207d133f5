package io.roce4j.transport.internal.udp;

import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.util.Set;

/** Lets one thread sleep until a socket is readable, a time has passed, or another thread wakes it. */
final class Poller {
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long LONGEST_SLEEP = 3600 * NANOS_PER_SECOND;
    private static final int POLLIN = 1;
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLL_CTL_DEL = 2;
    private static final int EPOLL_EVENT_SIZE = 16;

    /** Sleeping on this, and not on the sockets, lets a socket that is closed give up its port at once. */
    private final int epoll;

    private final int wakeUp;

    /** Also checks that this machine can run the link. */
    Poller() throws IOException {
        requireLinux();
        epoll = Libc.check("epoll_create1", Libc.epollCreate1(Libc.O_CLOEXEC));
        try {
            wakeUp = Libc.check("eventfd", Libc.eventfd(0, Libc.O_NONBLOCK | Libc.O_CLOEXEC));
        } catch (IOException e) {
            Libc.close(epoll);
            throw e;
        }
    }

    void watch(int socket) throws IOException {
        byte[] event = new byte[EPOLL_EVENT_SIZE];
        event[0] = POLLIN;
        Libc.check("epoll_ctl", Libc.epollCtl(epoll, EPOLL_CTL_ADD, socket, event));
    }

    void closeWatched(int socket) {
        Libc.epollCtl(epoll, EPOLL_CTL_DEL, socket, new byte[EPOLL_EVENT_SIZE]);
        Libc.close(socket);
    }

    /** Sleeps for at most {@code nanos}, which must be positive. A signal may end it early. */
    void await(long nanos) {
        long wait = Math.min(nanos, LONGEST_SLEEP);
        // Each pair is a struct pollfd. The kernel answers in the upper half of the second int.
        int[] descriptors = {epoll, POLLIN, wakeUp, POLLIN};
        Libc.ppoll(descriptors, 2, new long[] {wait / NANOS_PER_SECOND, wait % NANOS_PER_SECOND}, 0);
        if (descriptors[3] != POLLIN) {
            Libc.eventfdRead(wakeUp, new long[1]);
        }
    }

    void wake() {
        Libc.eventfdWrite(wakeUp, 1);
    }

    void close() {
        Libc.close(epoll);
        Libc.close(wakeUp);
    }

    private static void requireLinux() throws IOException {
        if (!System.getProperty("os.name", "").equals("Linux")
                || !Set.of("amd64", "aarch64").contains(System.getProperty("os.arch", ""))) {
            throw new IOException(
                    "the UDP link needs Linux on x86-64 or AArch64: elsewhere Java cannot fix the IP header that the ICRC covers. SimulatedNetwork works everywhere");
        }
        try {
            Libc.errno();
        } catch (LinkageError e) {
            throw new IOException(
                    "JNA cannot load its native library; -Djna.tmpdir names a directory that it can write to and run from ("
                            + e + ")",
                    e);
        }
    }
}
