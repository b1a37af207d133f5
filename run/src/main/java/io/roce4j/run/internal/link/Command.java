package io.roce4j.run.internal.link;

import io.roce4j.run.internal.stack.Stack;
import java.nio.ByteBuffer;

/** The bytes that a program wrote to a device file, read field by field in the order of their C structure. */
public final class Command {
    private final ByteBuffer bytes;
    private final Program program;
    private final long serial;

    private final Stack stack;
    private final boolean watched;

    Command(ByteBuffer bytes, Program program, long serial, Stack stack, boolean watched) {
        this.stack = stack;
        this.watched = watched;
        this.serial = serial;
        this.bytes = bytes;
        this.program = program;
    }

    /** Returns who wrote it. */
    public Program program() {
        return program;
    }

    /** Returns its number among the program's requests. */
    public long serial() {
        return serial;
    }

    /** Returns where the program made the call. */
    public Stack stack() {
        return stack;
    }

    /** Tells whether the library will say when the call has returned. */
    public boolean isWatched() {
        return watched;
    }

    public int u8() {
        return Byte.toUnsignedInt(bytes.get());
    }

    public int u16() {
        return Short.toUnsignedInt(bytes.getShort());
    }

    public int u32() {
        return bytes.getInt();
    }

    public long u64() {
        return bytes.getLong();
    }

    public byte[] bytes(int count) {
        byte[] field = new byte[count];
        bytes.get(field);
        return field;
    }

    /** Passes over fields that mean nothing here. */
    public void skip(int count) {
        bytes.position(bytes.position() + count);
    }
}
