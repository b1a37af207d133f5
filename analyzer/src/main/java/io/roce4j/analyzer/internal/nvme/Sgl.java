package io.roce4j.analyzer.internal.nvme;

import io.netty.buffer.ByteBuf;

/** Reads the 16-byte descriptors that say where a command's data is. */
public final class Sgl {
    public static final int LENGTH = 16;

    // The last byte: the type, and below it the subtype.
    static final int BY_ADDRESS = 0x00;
    static final int IN_CAPSULE = 0x01;
    static final int LIST_IN_CAPSULE = 0x31;
    static final int KEYED = 0x40;
    static final int KEYED_TO_INVALIDATE = 0x4F;

    private Sgl() {}

    public static boolean isKeyed(ByteBuf bytes, int at) {
        return form(bytes, at) == KEYED || form(bytes, at) == KEYED_TO_INVALIDATE;
    }

    static int form(ByteBuf bytes, int at) {
        return bytes.getUnsignedByte(at + 15);
    }

    /** In the capsule, an offset from the end of the command. */
    static long address(ByteBuf bytes, int at) {
        return bytes.getLongLE(at);
    }

    static long length(ByteBuf bytes, int at) {
        return isKeyed(bytes, at) ? bytes.getUnsignedMediumLE(at + 8) : bytes.getUnsignedIntLE(at + 8);
    }

    static int key(ByteBuf bytes, int at) {
        return bytes.getIntLE(at + 11);
    }
}
