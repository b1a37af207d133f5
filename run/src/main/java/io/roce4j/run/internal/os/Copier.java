package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.host.ScatterStore;
import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;

/** Copies from and to another process. It is used by one thread. */
final class Copier {
    private static final int IOVEC = 16;
    private static final int REMOTE = (1 + 2 * ScatterStore.MOST_PIECES) * IOVEC;
    private static final int SCRATCH = REMOTE + (1 + ScatterStore.MOST_PIECES) * IOVEC;

    private final int pid;
    private final int mem;
    private final ByteBuffer vectors = Libc.struct(SCRATCH + 1);
    private final long local = Libc.addressOf(vectors);
    private final long sentinel;
    private boolean mayTrace = true;
    private int locals = 1;
    private int remotes = 1;
    private long remoteEnd;

    /**
     * A PID can come to mean other memory, by exec or by reuse. So each copy by PID starts with one byte at {@code sentinel}, a
     * page at a random address that only this process has, and stops if that is not there.
     *
     * @param mem the process's own descriptor of its memory, which this takes over
     */
    Copier(int pid, int mem, long sentinel) {
        this.pid = pid;
        this.mem = mem;
        this.sentinel = sentinel;
        vector(0, local + SCRATCH, 1);
        vector(REMOTE, sentinel, 1);
    }

    boolean isOpen() {
        return mem != Descriptors.NONE;
    }

    /** Tells whether {@link #copy} can work: the system lets us trace the process, and its main thread lives. */
    boolean mayTrace() {
        return mayTrace;
    }

    /** The memory of a process goes before its sockets close, and reads as empty from then on. */
    boolean hasEnded() {
        return Libc.pread(mem, local + SCRATCH, 1, sentinel) == 0;
    }

    /** Adds a piece for the next {@link #copy}. */
    void add(long ours, long theirs, int count, boolean write) {
        int head = write ? headOf(theirs, count) : 0;
        if (head > 0) {
            vector(IOVEC * locals++, ours, head);
        }
        vector(IOVEC * locals++, ours + head, count - head);
        // The kernel looks up the pages of each remote vector, which is most of the cost.
        if (remotes > 1 && theirs == remoteEnd) {
            int lengthAt = REMOTE + IOVEC * remotes - Long.BYTES;
            vectors.putLong(lengthAt, vectors.getLong(lengthAt) + count);
        } else {
            vector(REMOTE + IOVEC * remotes++, theirs, count);
        }
        remoteEnd = theirs + count;
    }

    /** Copies the pieces in order, as far as the process itself could, and returns the number of bytes. */
    long copy(boolean write) {
        long done = 0;
        if (mayTrace) {
            done = write
                    ? Libc.processVmWritev(pid, local, locals, local + REMOTE, remotes, 0)
                    : Libc.processVmReadv(pid, local, locals, local + REMOTE, remotes, 0);
            mayTrace = done > 0 || Libc.errno() == Libc.ENOMEM;
        }
        locals = 1;
        remotes = 1;
        return Math.max(0, done - 1);
    }

    /** Copies whatever the pages' protection, at a third of the speed, and tells whether all went. */
    boolean force(long ours, long theirs, int count, boolean write) {
        if (!write) {
            return Libc.pread(mem, ours, count, theirs) == count;
        }
        int head = headOf(theirs, count);
        return (head == 0 || Libc.pwrite(mem, ours, head, theirs) == head)
                && Libc.pwrite(mem, ours + head, count - head, theirs + head) == count - head;
    }

    void close() {
        Descriptors.close(mem);
    }

    /** Programs poll on a WRITE's last byte, and one copy stores in any order. So the last aligned word is a copy of its own. */
    private static int headOf(long address, int count) {
        return (int) Math.max(0, ((address + count - 1) & -Long.BYTES) - address);
    }

    private void vector(int at, long base, long length) {
        vectors.putLong(at, base).putLong(at + Long.BYTES, length);
    }
}
