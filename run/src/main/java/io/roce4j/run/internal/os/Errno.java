package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.os.Libc;

/** A failure that a program gets as an errno. */
public final class Errno extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final int code;

    /** Creates a failure whose {@code reason} can be shown to the programmer. */
    public Errno(int code, String reason) {
        super(reason, null, false, false);
        this.code = code;
    }

    /** Throws EINVAL unless {@code condition} holds. */
    public static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new Errno(Libc.EINVAL, otherwise);
        }
    }

    /** Returns {@code result}, or throws the errno of the call that made it. */
    static int check(long result, String deed) {
        if (result < 0) {
            int errno = Libc.errno();
            throw new Errno(errno, "cannot " + deed + ": " + Libc.strerror(errno));
        }
        return (int) result;
    }

    public int code() {
        return code;
    }
}
