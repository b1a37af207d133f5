package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.UnixSocket;
import io.roce4j.transport.VerbsException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connection of one process's preloaded library. */
final class Client {
    private static final int HEADER = 16;
    private static final int LONGEST_BODY = 4096;
    private static final Kind[] KINDS = Kind.values();

    /** As {@code enum request_kind} in the library. */
    private enum Kind {
        HELLO,
        OPEN_CM,
        /** The command that makes a context. The verbs file comes with it. */
        FIRST_COMMAND,
        COMMAND,
        /** A command whose answer nobody waits for. */
        DOORBELL
    }

    private final UnixSocket socket;
    private final OpenFiles files;
    private final Consumer<String> complaints;

    /** What a doorbell answers goes nowhere. */
    private final Response unheard = new Response();

    private @Nullable Program program;
    private boolean broken;

    Client(UnixSocket socket, OpenFiles files, Consumer<String> complaints) {
        this.socket = socket;
        this.files = files;
        this.complaints = complaints;
    }

    /** Takes in what has arrived, and tells whether the connection goes on. */
    boolean receive() {
        return !broken && socket.receive();
    }

    /**
     * Serves the requests that were taken in, and tells whether some are left. It stops between a doorbell and a command,
     * so that what was posted leaves, in the device's turn, before the command can look at its completion or undo it.
     */
    boolean serve() {
        ByteBuffer input = socket.input().flip();
        try {
            for (boolean rang = false; !broken && input.remaining() >= HEADER; ) {
                int at = input.position();
                int length = input.getInt(at);
                int kind = input.getInt(at + Integer.BYTES);
                broken = length < 0 || length > LONGEST_BODY || kind < 0 || kind >= KINDS.length;
                if (broken || input.remaining() < HEADER + length) {
                    break;
                }
                if (rang && KINDS[kind] != Kind.DOORBELL) {
                    return true;
                }
                rang = KINDS[kind] == Kind.DOORBELL;
                input.position(at + HEADER + length);
                broken = !serve(
                        KINDS[kind],
                        input.getLong(at + Long.BYTES),
                        input.slice(at + HEADER, length).order(ByteOrder.nativeOrder()));
            }
            return false;
        } finally {
            input.compact();
            if (broken) {
                socket.shutDown();
            }
        }
    }

    void close() {
        socket.close();
        if (program != null) {
            program.memory().release();
        }
    }

    private boolean serve(Kind kind, long key, ByteBuffer body) {
        if (program == null) {
            program = Program.of(socket.peerPid(), socket.takeDescriptor());
            return kind == Kind.HELLO;
        }
        Response response = kind == Kind.DOORBELL ? unheard : new Response();
        int errno = 0;
        try {
            switch (kind) {
                case HELLO -> throw new Errno(Errno.EINVAL, "the program is known already");
                case OPEN_CM -> response.descriptor(files.openCm());
                case FIRST_COMMAND ->
                    files.openVerbs(key, socket.takeDescriptor()).execute(new Command(body, program), response);
                case COMMAND, DOORBELL -> files.find(key).execute(new Command(body, program), response);
            }
        } catch (Errno e) {
            errno = e.code();
        } catch (VerbsException e) {
            errno = errnoOf(e);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            errno = Errno.EINVAL;
        } catch (RuntimeException e) {
            complaints.accept("a command of " + program.name() + " failed inside the device: " + e);
            errno = Errno.EIO;
        }
        return kind == Kind.DOORBELL || response.send(socket, errno);
    }

    private static int errnoOf(VerbsException refusal) {
        return switch (refusal.reason()) {
            case INVALID_ARGUMENT, INVALID_STATE -> Errno.EINVAL;
            case UNSUPPORTED -> Errno.EOPNOTSUPP;
            case BUSY -> Errno.EBUSY;
            case FULL -> Errno.ENOMEM;
            case CLOSED -> Errno.EIO;
        };
    }
}
