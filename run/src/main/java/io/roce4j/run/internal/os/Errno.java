package io.roce4j.run.internal.os;

/** A failure that a program gets as an errno. */
public final class Errno extends RuntimeException {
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
    public static final int EOPNOTSUPP = 95;
    public static final int EAFNOSUPPORT = 97;
    public static final int EADDRINUSE = 98;
    public static final int EADDRNOTAVAIL = 99;
    public static final int ENETUNREACH = 101;
    public static final int ETIMEDOUT = 110;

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
            throw new Errno(EINVAL, otherwise);
        }
    }

    public int code() {
        return code;
    }
}
