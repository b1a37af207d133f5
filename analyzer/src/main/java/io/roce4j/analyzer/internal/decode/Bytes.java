package io.roce4j.analyzer.internal.decode;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Big-endian words in an array. A ByteBuf takes several times the instructions for each. */
final class Bytes {
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private Bytes() {}

    static long get(byte[] bytes, int index) {
        return (long) LONG.get(bytes, index);
    }

    static void put(byte[] bytes, int index, long value) {
        LONG.set(bytes, index, value);
    }
}
