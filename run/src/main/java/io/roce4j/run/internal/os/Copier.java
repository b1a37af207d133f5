package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;

/** Copies from and to another process. It is used by one thread. */
final class Copier {
    private static final int IOVEC = 16;
    private static final int REMOTE = 2 * IOVEC;
    private static final int SCRATCH = 5 * IOVEC;

    private final int pid;
    private final int mem;
    private final ByteBuffer vectors = Libc.struct(SCRATCH + 1);
    private final long local = Libc.addressOf(vectors);
    private boolean mayTrace = true;

    /**
     * A PID can come to mean other memory, by exec or by reuse. So each copy by PID starts with one byte at {@code sentinel}, a
     * page at a random address that only this process has, and stops if that is not there.
     *
     * @param mem the process's own descriptor of its memory, which this takes over
     */
    Copier(int pid, int mem, long sentinel) {
        this.pid = pid;
        this.mem = mem;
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

    /** Copies as the process itself could, and tells whether all went. */
    boolean copy(long ours, long theirs, int count, boolean write) {
        if (!mayTrace) {
            return false;
        }
        int head = write ? headOf(theirs, count) : 0;
        vector(IOVEC, ours, count);
        vector(REMOTE + IOVEC, theirs, head > 0 ? head : count);
        vector(REMOTE + 2 * IOVEC, theirs + head, count - head);
        long done = write
                ? Libc.processVmWritev(pid, local, 2, local + REMOTE, head > 0 ? 3 : 2, 0)
                : Libc.processVmReadv(pid, local, 2, local + REMOTE, 2, 0);
        mayTrace = done > 0 || Libc.errno() == Libc.ENOMEM;
        return done == count + 1L;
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
