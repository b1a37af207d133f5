package io.roce4j.transport.internal.os;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;
import java.util.Map;

/**
 * The C library of 64-bit Linux, through JNA's direct mapping. Pointers are addresses of direct buffers, and the numbers are
 * those that x86-64 and AArch64 share.
 */
public final class Libc {
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int EIO = 5;
    public static final int EBADF = 9;
    public static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    public static final int EACCES = 13;
    public static final int EFAULT = 14;
    public static final int EBUSY = 16;
    public static final int ENODEV = 19;
    public static final int EINVAL = 22;
    public static final int ENOSYS = 38;
    public static final int EMSGSIZE = 90;
    public static final int EOPNOTSUPP = 95;
    public static final int EAFNOSUPPORT = 97;
    public static final int EADDRINUSE = 98;
    public static final int EADDRNOTAVAIL = 99;
    public static final int ENETUNREACH = 101;
    public static final int ETIMEDOUT = 110;

    public static final int O_NONBLOCK = 0x800;
    public static final int O_CLOEXEC = 0x80000;

    static {
        FunctionMapper snakeCase =
                (library, method) -> method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        Native.register(Libc.class, NativeLibrary.getProcess(Map.of(Library.OPTION_FUNCTION_MAPPER, snakeCase)));
    }

    /** A system call failed. */
    public static final class Failure extends IOException {
        private static final long serialVersionUID = 1L;

        public final int errno;

        private Failure(String call, int errno) {
            super(call + " failed: " + strerror(errno));
            this.errno = errno;
        }
    }

    private Libc() {}

    /** Returns the result of {@code call} if it is no error. */
    public static int check(String call, int result) throws Failure {
        if (result < 0) {
            throw new Failure(call, errno());
        }
        return result;
    }

    /** Returns the errno of this thread's last call. */
    public static int errno() {
        return Native.getLastError();
    }

    /** Allocates zeroed memory for structures. */
    public static ByteBuffer struct(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }

    /** Returns where a direct buffer starts. */
    public static long addressOf(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }

    public static native String strerror(int errno);

    public static native int open(String path, int flags);

    public static native int close(int fd);

    public static native long read(int fd, byte[] bytes, long count);

    public static native long write(int fd, byte[] bytes, long count);

    public static native long pread(int fd, long address, long count, long offset);

    public static native long pwrite(int fd, long address, long count, long offset);

    public static native int pipe2(int[] fds, int flags);

    public static native int fcntl(int fd, int command, long argument);

    public static native int ioctl(int fd, long request, long[] argument);

    public static native int memfdCreate(String name, int flags);

    public static native int ftruncate(int fd, long length);

    public static native int fallocate(int fd, int mode, long offset, long length);

    public static native int getrlimit(int resource, long[] limits);

    public static native int getpagesize();

    public static native int schedYield();

    public static native long mmap(long address, long length, int protection, int flags, int fd, long offset);

    public static native int munmap(long address, long length);

    public static native long processVmReadv(int pid, long local, long locals, long remote, long remotes, long flags);

    public static native long processVmWritev(int pid, long local, long locals, long remote, long remotes, long flags);

    public static native int socket(int family, int type, int protocol);

    public static native int bind(int socket, byte[] address, int length);

    public static native int listen(int socket, int backlog);

    public static native int accept4(int socket, long address, long length, int flags);

    public static native int shutdown(int socket, int how);

    public static native int getsockopt(int socket, int level, int name, int[] value, int[] length);

    public static native int setsockopt(int socket, int level, int name, byte[] value, int length);

    public static native long sendmsg(int socket, long message, int flags);

    public static native int sendmmsg(int socket, long messages, int count, int flags);

    public static native long recvmsg(int socket, long message, int flags);

    public static native int epollCreate1(int flags);

    public static native int epollCtl(int epoll, int operation, int fd, byte[] event);

    public static native int epollWait(int epoll, long events, int most, int timeoutMillis);

    public static native int eventfd(int count, int flags);

    public static native int eventfdRead(int fd, long[] count);

    public static native int eventfdWrite(int fd, long count);

    public static native int ppoll(int[] fds, long count, long[] timeout, long signals);
}
