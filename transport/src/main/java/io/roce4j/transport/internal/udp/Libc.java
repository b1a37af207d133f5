package io.roce4j.transport.internal.udp;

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

/** The C library of 64-bit Linux, through JNA's direct mapping. Pointers are addresses of direct buffers. */
final class Libc {
    static final int EIO = 5;
    static final int EAGAIN = 11;
    static final int EADDRINUSE = 98;
    static final int EADDRNOTAVAIL = 99;
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;

    static {
        FunctionMapper snakeCase =
                (library, method) -> method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        Native.register(Libc.class, NativeLibrary.getProcess(Map.of(Library.OPTION_FUNCTION_MAPPER, snakeCase)));
    }

    /** A system call failed. */
    static final class Failure extends IOException {
        private static final long serialVersionUID = 1L;

        final int errno;

        private Failure(String call, int errno) {
            super(call + " failed: " + strerror(errno));
            this.errno = errno;
        }
    }

    private Libc() {}

    /** Returns the result of {@code call} if it is no error. */
    static int check(String call, int result) throws Failure {
        if (result < 0) {
            throw new Failure(call, errno());
        }
        return result;
    }

    static int errno() {
        return Native.getLastError();
    }

    /** Allocates zeroed memory for structures. */
    static ByteBuffer struct(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }

    static long addressOf(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }

    static native int socket(int family, int type, int protocol);

    static native int bind(int socket, byte[] address, int length);

    static native int setsockopt(int socket, int level, int name, byte[] value, int length);

    static native int sendmmsg(int socket, long messages, int count, int flags);

    static native long recvmsg(int socket, long message, int flags);

    static native int epollCreate1(int flags);

    static native int epollCtl(int epoll, int operation, int descriptor, byte[] event);

    static native int eventfd(int count, int flags);

    static native int eventfdRead(int descriptor, long[] count);

    static native int eventfdWrite(int descriptor, long count);

    static native int ppoll(int[] descriptors, long count, long[] timeout, long signals);

    static native int close(int descriptor);

    private static native String strerror(int errno);
}
