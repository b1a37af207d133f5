package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.transport.VerbsException;

/** One opening of a file in {@code /dev/infiniband}, which several processes may have come to share. */
public interface DeviceFile {
    /** Carries out a command. It fails by throwing {@link Errno} or {@link VerbsException}. */
    void execute(Command command, Response response);

    /** Returns what the preloaded library knows the file by. It makes that of the inode. */
    long key();

    /** Returns the descriptor for the program, which the caller passes on and closes. */
    int takeDescriptor();

    /** Returns the pipe for the file's events. The file is open while any process holds its other end. */
    EventPipe events();

    /** Frees all that was made through the file. */
    void close();
}
