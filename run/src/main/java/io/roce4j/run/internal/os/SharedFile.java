package io.roce4j.run.internal.os;

import com.sun.jna.Pointer;
import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A file in memory that a program maps too. It cannot shrink, so no program can make our access to it fault. */
public final class SharedFile {
    private static final int CLOEXEC_AND_SEALABLE = 3;
    private static final int F_ADD_SEALS = 1033;
    private static final int SEAL_SIZE_AND_SEALS = 7;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final int RLIMIT_FSIZE = 1;
    /** Only addresses: a page takes memory once a ring uses it. */
    private static final long LARGEST = 1L << 56;

    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;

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
            Errno.check(address, "map a ring");
            bytes = new Pointer(address).getByteBuffer(0, size).order(ByteOrder.nativeOrder());
        }

        public long offset() {
            return offset;
        }

        public int size() {
            return size;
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

    /** Creates a file as large as {@code ulimit -f} allows. */
    public SharedFile() {
        long[] limits = {LARGEST, LARGEST};
        Libc.getrlimit(RLIMIT_FSIZE, limits);
        fileSize = Long.compareUnsigned(limits[0], LARGEST) < 0 ? limits[0] : LARGEST;
        fd = Errno.check(Libc.memfdCreate("roce-rings", CLOEXEC_AND_SEALABLE), "create a file for the rings");
        Libc.ftruncate(fd, fileSize);
        Libc.fcntl(fd, F_ADD_SEALS, SEAL_SIZE_AND_SEALS);
    }

    /** Returns a new descriptor, for the caller to pass on and close. */
    public int duplicate() {
        return Errno.check(Libc.fcntl(fd, F_DUPFD_CLOEXEC, 0), "pass on a descriptor");
    }

    public long inode() {
        return Descriptors.inode("self", fd);
    }

    /** Maps whole pages. */
    public Part map(long offset, int size) {
        if (offset + size > fileSize) {
            throw new Errno(
                    Libc.ENOMEM,
                    "the queues of a context must fit into the " + fileSize / 1024
                            + " KiB that ulimit -f allows a file: raise that limit");
        }
        return new Part(offset, size);
    }

    public void close() {
        Descriptors.close(fd);
    }
}
