package io.roce4j.run.internal.os;

import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A file in memory that a program maps too. It cannot shrink, so no program can make our access to it fault. */
public final class SharedFile {
    private static final int F_GET_SEALS = 1034;
    private static final int SEAL_SHRINK = 2;
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;
    private static final int SEEK_END = 2;
    private static final int PUNCH_HOLE_AND_KEEP_SIZE = 3;

    private final int fd;
    private final long fileSize;

    /** A mapped part of the file. */
    public final class Part {
        private final long offset;
        private final int size;
        private final long address;
        private @Nullable ByteBuffer bytes;

        private Part(long offset, int size) {
            this.offset = offset;
            this.size = size;
            address = Libc.mmap(0, size, PROT_READ_WRITE, MAP_SHARED, fd, offset);
            Libc.check(address, "map a ring");
            bytes = new Pointer(address).getByteBuffer(0, size).order(ByteOrder.nativeOrder());
        }

        /** Returns the bytes, which must not be kept: they go away on {@link #close}. */
        public ByteBuffer bytes() {
            return Objects.requireNonNull(bytes);
        }

        /** Frees the memory. A program that still has it mapped sees zeros. */
        public void close() {
            if (bytes != null) {
                bytes = null;
                Libc.munmap(address, size);
                Libc.fallocate(fd, PUNCH_HOLE_AND_KEEP_SIZE, offset, size);
            }
        }
    }

    /** Takes over {@code fd}. */
    public SharedFile(int fd) {
        this.fd = fd;
        int seals = Libc.fcntl(fd, F_GET_SEALS, 0);
        if (seals < 0 || (seals & SEAL_SHRINK) == 0) {
            Descriptors.close(fd);
            throw new Errno(Errno.EINVAL, "the file for the rings is not sealed");
        }
        fileSize = Libc.lseek(fd, 0, SEEK_END);
    }

    /** Maps whole pages. */
    public Part map(long offset, int size) {
        if (offset + size > fileSize) {
            throw new Errno(Errno.ENOMEM, "the file for the rings is used up");
        }
        return new Part(offset, size);
    }

    public void close() {
        Descriptors.close(fd);
    }
}
