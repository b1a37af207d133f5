package io.roce4j.run.internal.os;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;
import java.util.Map;

/** The C library. Its numbers are those that x86-64 and AArch64 share; addresses and sizes are 64 bits. */
final class Libc {
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;

    static {
        FunctionMapper snakeCase =
                (library, method) -> method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        Native.register(
                Libc.class,
                NativeLibrary.getInstance(Platform.C_LIBRARY_NAME, Map.of(Library.OPTION_FUNCTION_MAPPER, snakeCase)));
    }

    private Libc() {}

    /** Returns {@code result}, or throws the errno of the call that made it. */
    static int check(long result, String deed) {
        if (result < 0) {
            int errno = Native.getLastError();
            throw new Errno(errno, "cannot " + deed + ": " + strerror(errno));
        }
        return (int) result;
    }

    static ByteBuffer allocate(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }

    static long addressOf(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }

    static native String strerror(int errno);

    static native int open(String path, int flags);

    static native int close(int fd);

    static native long read(int fd, byte[] bytes, long count);

    static native long write(int fd, byte[] bytes, long count);

    static native long pread(int fd, long address, long count, long offset);

    static native long pwrite(int fd, long address, long count, long offset);

    static native int pipe2(int[] fds, int flags);

    static native int fcntl(int fd, int command, long argument);

    static native long lseek(int fd, long offset, int whence);

    static native int fallocate(int fd, int mode, long offset, long length);

    static native long mmap(long address, long length, int protection, int flags, int fd, long offset);

    static native int munmap(long address, long length);

    static native int socket(int domain, int type, int protocol);

    static native int bind(int fd, byte[] address, int length);

    static native int listen(int fd, int backlog);

    static native int accept4(int fd, long address, long length, int flags);

    static native int shutdown(int fd, int how);

    static native int getsockopt(int fd, int level, int name, int[] value, int[] length);

    static native long recvmsg(int fd, long message, int flags);

    static native long sendmsg(int fd, long message, int flags);

    static native int epollCreate1(int flags);

    static native int epollCtl(int epoll, int operation, int fd, byte[] event);

    static native int epollWait(int epoll, long events, int most, int timeoutMillis);
}
