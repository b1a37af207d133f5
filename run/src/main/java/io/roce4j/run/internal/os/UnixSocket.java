package io.roce4j.run.internal.os;

import com.sun.jna.Native;
import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** A Unix stream socket that never blocks and can carry a descriptor with its bytes. */
public final class UnixSocket {
    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int SHUT_RDWR = 2;
    private static final int SOL_SOCKET = 1;
    private static final int SO_PEERCRED = 17;
    private static final int SCM_RIGHTS = 1;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;
    private static final int FLAGS = Libc.O_NONBLOCK | Libc.O_CLOEXEC;
    private static final int BACKLOG = 4096;
    private static final int BUFFER_SIZE = 8192;

    // One block holds a struct msghdr, its one iovec, and a cmsghdr with one descriptor.
    private static final int MSG_IOV = 16;
    private static final int MSG_IOVLEN = 24;
    private static final int MSG_CONTROL = 32;
    private static final int MSG_CONTROLLEN = 40;
    private static final int IOV_BASE = 56;
    private static final int IOV_LEN = 64;
    private static final int CMSG = 72;
    private static final int CMSG_LEVEL = 80;
    private static final int CMSG_TYPE = 84;
    private static final int CMSG_FD = 88;
    private static final int CMSG_LEN = 20;
    private static final int CMSG_SPACE = 24;
    private static final int INPUT = CMSG + CMSG_SPACE;
    private static final int OUTPUT = INPUT + BUFFER_SIZE;

    private final int fd;
    private final ByteBuffer block = Libc.struct(OUTPUT + BUFFER_SIZE);
    private final long address = Libc.addressOf(block);
    private final ByteBuffer input = block.slice(INPUT, BUFFER_SIZE).order(ByteOrder.nativeOrder());
    private int receivedDescriptor = Descriptors.NONE;

    private UnixSocket(int fd) {
        this.fd = fd;
        block.putLong(MSG_IOV, address + IOV_BASE).putLong(MSG_IOVLEN, 1).putLong(MSG_CONTROL, address + CMSG);
    }

    /** Listens at {@code path}. */
    public static UnixSocket listen(Path path) {
        byte[] name = Native.toByteArray(path.toString());
        ByteBuffer address = ByteBuffer.allocate(Short.BYTES + name.length).order(ByteOrder.nativeOrder());
        address.putShort((short) AF_UNIX).put(name);
        int fd = Errno.check(Libc.socket(AF_UNIX, SOCK_STREAM | FLAGS, 0), "create a socket");
        Errno.check(Libc.bind(fd, address.array(), address.capacity()), "bind " + path);
        Errno.check(Libc.listen(fd, BACKLOG), "listen at " + path);
        return new UnixSocket(fd);
    }

    public int fd() {
        return fd;
    }

    /** Takes a connection that waits. */
    public UnixSocket accept() {
        return new UnixSocket(Errno.check(Libc.accept4(fd, 0, 0, FLAGS), "accept a program"));
    }

    /** Returns the PID of the process that connected. */
    public int peerPid() {
        int[] credentials = new int[3];
        Libc.getsockopt(fd, SOL_SOCKET, SO_PEERCRED, credentials, new int[] {3 * Integer.BYTES});
        return credentials[0];
    }

    /** Returns the bytes received, up to its position. The caller compacts it. */
    public ByteBuffer input() {
        return input;
    }

    /** Adds to {@link #input}, and tells whether the connection is still open. */
    public boolean receive() {
        long count =
                Libc.recvmsg(fd, message(INPUT + input.position(), input.remaining(), CMSG_SPACE), MSG_CMSG_CLOEXEC);
        if (count <= 0) {
            return count < 0 && Libc.errno() == Libc.EAGAIN;
        }
        if (block.getLong(MSG_CONTROLLEN) > 0) {
            Descriptors.close(receivedDescriptor);
            receivedDescriptor = block.getInt(CMSG_FD);
        }
        input.position(input.position() + (int) count);
        return true;
    }

    /** Gives up the last descriptor that arrived. */
    public int takeDescriptor() {
        int taken = receivedDescriptor;
        receivedDescriptor = Descriptors.NONE;
        return taken;
    }

    /** Sends {@code bytes} and a copy of {@code descriptor}, if that is one, and tells whether all went. */
    public boolean send(ByteBuffer bytes, int descriptor) {
        int length = bytes.remaining();
        block.put(OUTPUT, bytes, bytes.position(), length);
        block.putLong(CMSG, CMSG_LEN)
                .putInt(CMSG_LEVEL, SOL_SOCKET)
                .putInt(CMSG_TYPE, SCM_RIGHTS)
                .putInt(CMSG_FD, descriptor);
        return Libc.sendmsg(fd, message(OUTPUT, length, descriptor == Descriptors.NONE ? 0 : CMSG_SPACE), MSG_NOSIGNAL)
                == length;
    }

    /** Ends the conversation, which both sides then read. */
    public void shutDown() {
        Libc.shutdown(fd, SHUT_RDWR);
    }

    public void close() {
        Descriptors.close(fd);
        Descriptors.close(takeDescriptor());
    }

    private long message(int start, int length, int controlLength) {
        block.putLong(IOV_BASE, address + start).putLong(IOV_LEN, length).putLong(MSG_CONTROLLEN, controlLength);
        return address;
    }
}
