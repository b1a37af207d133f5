package io.roce4j.run.internal.os;

import io.roce4j.transport.MemoryStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A program's memory, through the {@code /proc/self/mem} that it handed over. An access fails once the range is
 * unmapped, or the program has ended or called exec.
 */
public final class ProcessMemory {
    private static final int HEX = 16;

    private final int pid;
    private final int fd;
    private int users = 1;
    private @Nullable ByteBuffer lastBuffer;
    private long lastBufferAddress;

    /** Takes over {@code fd}, which is {@link Descriptors#NONE} if the program could not open its memory. */
    public ProcessMemory(int pid, int fd) {
        this.pid = pid;
        this.fd = fd;
    }

    /** Keeps the memory open until one more {@link #release}. */
    public ProcessMemory retain() {
        users++;
        return this;
    }

    public void release() {
        if (--users == 0) {
            Descriptors.close(fd);
        }
    }

    /** Returns a range for the device to use, whether or not anything is mapped there now. */
    public MemoryStore range(long start, long length) {
        if (fd == Descriptors.NONE) {
            throw new Errno(
                    Errno.EACCES,
                    "the program may not open its own /proc/self/mem, through which the device reads"
                            + " and writes: it must be dumpable (see PR_SET_DUMPABLE), keep its user, and have /proc mounted");
        }
        return new MemoryStore() {
            @Override
            public long length() {
                return length;
            }

            @Override
            public void read(long offset, ByteBuffer target, int index, int count) throws IOException {
                ByteBuffer direct = target.isDirect() ? target : Scratch.of(count);
                long at = addressOf(direct) + (target.isDirect() ? index : 0);
                requireAll(Libc.pread(fd, at, count, start + offset), count, start + offset);
                if (!target.isDirect()) {
                    target.put(index, direct, 0, count);
                }
            }

            @Override
            public void write(long offset, ByteBuffer source, int index, int count) throws IOException {
                long at = source.isDirect()
                        ? addressOf(source) + index
                        : addressOf(Scratch.of(count).put(0, source, index, count));
                requireAll(Libc.pwrite(fd, at, count, start + offset), count, start + offset);
            }
        };
    }

    /** Throws EFAULT, as the kernel does when it pins pages, unless the program itself may use the whole range so. */
    public void requireMapped(long start, long length, boolean writable) {
        long next = start;
        try (BufferedReader maps =
                Files.newBufferedReader(Path.of("/proc/" + pid + "/maps"), StandardCharsets.ISO_8859_1)) {
            for (String line; next - start < length && (line = maps.readLine()) != null; ) {
                int dash = line.indexOf('-');
                int space = line.indexOf(' ');
                long end = Long.parseUnsignedLong(line, dash + 1, space, HEX);
                if (Long.parseUnsignedLong(line, 0, dash, HEX) <= next
                        && next < end
                        && line.startsWith(writable ? "rw" : "r", space + 1)) {
                    next = end;
                }
            }
        } catch (IOException e) {
            throw new Errno(Errno.EACCES, "the device may not read /proc/" + pid + "/maps");
        }
        if (next - start < length) {
            throw new Errno(
                    Errno.EFAULT,
                    "there is no " + (writable ? "writable" : "readable") + " memory at 0x" + Long.toHexString(next));
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private long addressOf(ByteBuffer direct) {
        if (direct != lastBuffer) {
            lastBuffer = direct;
            lastBufferAddress = Libc.addressOf(direct);
        }
        return lastBufferAddress;
    }

    private static void requireAll(long done, int wanted, long address) throws IOException {
        if (done != wanted) {
            throw new IOException(
                    "the program has no memory at 0x" + Long.toHexString(address + Math.max(done, 0)) + " any more");
        }
    }

    /** The kernel cannot be given a buffer on the heap, which may move. */
    private static final class Scratch {
        private static ByteBuffer buffer = Libc.allocate(0);

        static ByteBuffer of(int size) {
            if (buffer.capacity() < size) {
                buffer = Libc.allocate(size);
            }
            return buffer;
        }
    }
}
