package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Descriptors;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.os.UnixSocket;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.os.Libc;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The connection of one process's preloaded library. */
final class Client {
    // struct request_header
    private static final int KIND = 4;
    private static final int FRAMES = 6;
    private static final int KEY = 8;
    private static final int SERIAL = 16;
    private static final int HEADER = 24;

    private static final int LONGEST_BODY = 4096;
    private static final int LONGEST_STACK = 1024;
    private static final Kind[] KINDS = Kind.values();

    /** As {@code enum request_kind} in the library. */
    private enum Kind {
        HELLO,
        OPEN_VERBS,
        OPEN_CM,
        COMMAND,
        /** A command whose answer nobody waits for. */
        DOORBELL,
        RELEASE,
        READ_COUNTERS,
        /** A command of a call that may then wait in libibverbs. RETURNED follows when it does not. */
        WATCHED_COMMAND,
        RETURNED
    }

    private final UnixSocket socket;
    private final Kernel kernel;
    private final OpenFiles files;
    private final Programs programs;
    /** What a doorbell answers goes nowhere. */
    private final Response unheard = new Response();
    /** The pipes of verbs files that have no context yet, and so nothing else to end them. */
    private final List<EventPipe> unclaimed = new ArrayList<>();

    private @Nullable Program program;
    private boolean postsHaveLeft;
    private boolean broken;

    Client(UnixSocket socket, Kernel kernel, OpenFiles files, Programs programs) {
        this.socket = socket;
        this.kernel = kernel;
        this.files = files;
        this.programs = programs;
    }

    /** Takes in what has arrived, and tells whether the connection goes on. */
    boolean receive() {
        return !broken && socket.receive();
    }

    /**
     * Serves the requests that were taken in, and tells whether some are left. It stops between a post and a command, so that
     * what was posted leaves, in the device's turn, before the command can look at its completion or undo it.
     */
    boolean serve() {
        ByteBuffer input = socket.input().flip();
        try {
            for (boolean rang = false; !broken && input.remaining() >= HEADER; ) {
                int at = input.position();
                int length = input.getInt(at);
                int kind = input.getShort(at + KIND);
                int stack = input.getShort(at + FRAMES) * Long.BYTES;
                broken = length < 0
                        || length > LONGEST_BODY
                        || stack < 0
                        || stack > LONGEST_STACK
                        || kind < 0
                        || kind >= KINDS.length;
                if (broken || input.remaining() < HEADER + length + stack) {
                    break;
                }
                postsHaveLeft = KINDS[kind] != Kind.DOORBELL && !postsHaveLeft && (kernel.takePosts() || rang);
                if (postsHaveLeft) {
                    return true;
                }
                rang = KINDS[kind] == Kind.DOORBELL;
                input.position(at + HEADER + length + stack);
                ByteBuffer addresses = input.slice(at + HEADER + length, stack).order(ByteOrder.nativeOrder());
                ByteBuffer body = input.slice(at + HEADER, length).order(ByteOrder.nativeOrder());
                broken = program == null
                        ? !introduce(KINDS[kind], input.getLong(at + KEY), body)
                        : !serve(
                                KINDS[kind],
                                input.getLong(at + KEY),
                                new Command(
                                        body,
                                        program,
                                        input.getLong(at + SERIAL),
                                        program.stacks().of(addresses),
                                        KINDS[kind] == Kind.WATCHED_COMMAND));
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
        unclaimed.forEach(pipe -> Descriptors.close(pipe.takeReadingEnd()));
        if (program != null) {
            program.memory().release();
        }
    }

    private boolean introduce(Kind kind, long token, ByteBuffer body) {
        if (kind == Kind.HELLO && body.remaining() == Long.BYTES) {
            program = programs.introduce(socket.peerPid(), socket.takeDescriptor(), token, body.getLong());
        }
        return program != null;
    }

    private boolean serve(Kind kind, long key, Command in) {
        Response response = kind == Kind.DOORBELL ? unheard : new Response();
        int errno = 0;
        try {
            switch (kind) {
                case HELLO -> throw new Errno(Libc.EINVAL, "the program is known already");
                case OPEN_VERBS -> open(kernel.openVerbs((int) key), response);
                case OPEN_CM -> open(kernel.openCm(), response);
                case COMMAND, DOORBELL, WATCHED_COMMAND -> files.find(key).execute(in, response);
                case RELEASE -> errno = kernel.release(releaseOf(key), in) ? 0 : Libc.ENOENT;
                case RETURNED -> kernel.onReturned(in.program(), key);
                case READ_COUNTERS -> kernel.refreshCounters();
            }
        } catch (Errno e) {
            errno = e.code();
        } catch (VerbsException e) {
            errno = errnoOf(e);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            errno = Libc.EINVAL;
        } catch (RuntimeException e) {
            kernel.say("a command of " + in.program().name() + " failed inside the device: " + e);
            errno = Libc.EIO;
        }
        return kind == Kind.DOORBELL || response.send(socket, errno);
    }

    private void open(DeviceFile file, Response response) {
        unclaimed.add(files.add(file).events());
        response.descriptor(file.takeDescriptor());
        unclaimed.removeIf(pipe -> !pipe.hasReadingEnd());
    }

    private static ProcessMemory.Release releaseOf(long key) {
        ProcessMemory.Release[] all = ProcessMemory.Release.values();
        Errno.require(key >= 0 && key < all.length, "the kind of release is unknown");
        return all[(int) key];
    }

    static int errnoOf(VerbsException refusal) {
        return switch (refusal.reason()) {
            case INVALID_ARGUMENT, INVALID_STATE -> Libc.EINVAL;
            case UNSUPPORTED -> Libc.EOPNOTSUPP;
            case BUSY -> Libc.EBUSY;
            case FULL -> Libc.ENOMEM;
            case CLOSED -> Libc.EIO;
        };
    }
}
