package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.os.Libc;
import java.nio.file.Files;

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
        return ProcFiles.read(process, task -> (Long) Files.getAttribute(task.resolve("fd/" + fd), "unix:ino"))
                .orElseThrow(() -> new Errno(Libc.EBADF, "cannot look at descriptor " + fd + " in /proc/" + process));
    }
}
