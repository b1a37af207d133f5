package io.roce4j.run.internal.os;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Small jobs on file descriptors. */
public final class Descriptors {
    /** Stands for no descriptor. */
    public static final int NONE = -1;

    private Descriptors() {}

    public static void close(int fd) {
        if (fd != NONE) {
            Libc.close(fd);
        }
    }

    /** Returns the inode behind a descriptor of {@code process}, which is a PID or "self". */
    public static long inode(String process, int fd) {
        try {
            return (Long) Files.getAttribute(Path.of("/proc/" + process + "/fd/" + fd), "unix:ino");
        } catch (IOException e) {
            throw new Errno(Errno.EBADF, "cannot look at descriptor " + fd + " in /proc/" + process);
        }
    }
}
