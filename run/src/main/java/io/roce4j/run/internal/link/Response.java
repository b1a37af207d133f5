package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Descriptors;
import io.roce4j.run.internal.os.UnixSocket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The answer to a command, written field by field in the order of its C structure. What is left out is zero. */
public final class Response {
    private static final int HEADER = 16;
    private static final int LONGEST = 1024;

    private final ByteBuffer bytes = ByteBuffer.allocate(HEADER + LONGEST).order(ByteOrder.nativeOrder());
    private long address;
    private int size;
    private int descriptor = Descriptors.NONE;

    Response() {
        bytes.position(HEADER);
    }

    /** Says where the program wants the answer, and how much of it. */
    public Response to(long programAddress, int programSize) {
        address = programAddress;
        size = Math.min(programSize, LONGEST);
        return this;
    }

    public Response u8(int value) {
        bytes.put((byte) value);
        return this;
    }

    public Response u16(int value) {
        bytes.putShort((short) value);
        return this;
    }

    public Response u32(int value) {
        bytes.putInt(value);
        return this;
    }

    public Response u64(long value) {
        bytes.putLong(value);
        return this;
    }

    public Response bytes(byte[] field) {
        bytes.put(field);
        return this;
    }

    /** Leaves {@code count} bytes zero. */
    public Response skip(int count) {
        bytes.position(bytes.position() + count);
        return this;
    }

    /** Hands {@code fd} over to the program. Its number there becomes the first field. */
    public Response descriptor(int fd) {
        descriptor = fd;
        return skip(Integer.BYTES);
    }

    ByteBuffer fields() {
        return bytes.slice(HEADER, LONGEST).order(ByteOrder.nativeOrder());
    }

    /** Sends the answer, or only {@code errno} if that is not 0, and tells whether it went. */
    boolean send(UnixSocket socket, int errno) {
        int length = errno == 0 ? size : 0;
        bytes.putInt(0, errno).putInt(Integer.BYTES, length).putLong(Long.BYTES, address);
        boolean sent = socket.send(bytes.slice(0, HEADER + length), descriptor);
        Descriptors.close(descriptor);
        return sent;
    }
}
