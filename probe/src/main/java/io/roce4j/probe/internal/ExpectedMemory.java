package io.roce4j.probe.internal;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** What the target's memory should hold. Offsets count from the region's start. */
public final class ExpectedMemory {
    private static final byte[] PERIOD = new byte[251];

    static {
        IntStream.range(0, PERIOD.length).forEach(i -> PERIOD[i] = (byte) i);
    }

    private final byte[] bytes;
    private final BitSet unknown = new BitSet();
    private final Map<Integer, Long> words = new TreeMap<>();
    private final int origin;

    /** Memory that holds the {@link #background}, with the region at {@code origin}. */
    public ExpectedMemory(int length, int origin) {
        bytes = background(length);
        this.origin = origin;
    }

    /** Byte i is i mod 251. */
    public static byte[] background(int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at += PERIOD.length) {
            System.arraycopy(PERIOD, 0, bytes, at, Math.min(PERIOD.length, length - at));
        }
        return bytes;
    }

    public int length() {
        return bytes.length;
    }

    public byte[] read(int offset, int length) {
        return Arrays.copyOfRange(bytes, index(offset, length), origin + offset + length);
    }

    /** Read with its first byte highest. */
    public long word(int offset) {
        return ByteBuffer.wrap(bytes).getLong(index(offset, Long.BYTES));
    }

    public boolean knows(int offset, int length) {
        return unknown.get(origin + offset, origin + offset + length).isEmpty();
    }

    public void store(int offset, byte[] data) {
        System.arraycopy(data, 0, bytes, index(offset, data.length), data.length);
        unknown.clear(origin + offset, origin + offset + data.length);
        if (!words.isEmpty()) {
            words.keySet().removeIf(at -> at < offset + data.length && offset < at + Long.BYTES);
        }
    }

    /** The range may hold anything, until the target shows it. */
    public void forget(int offset, int length) {
        if (length != 0) {
            unknown.set(index(offset, length), origin + offset + length);
        }
    }

    public void expectWord(int offset, long value) {
        forget(offset, Long.BYTES);
        words.put(offset, value);
    }

    /** Compares bytes that a packet has carried. */
    public void checkSent(int offset, byte[] data, String source) {
        if (data.length > 0) {
            check(offset, data, Harm.MEMORY_DISCLOSED, source);
        }
    }

    /** Compares the memory from {@code offset} on. */
    public void check(int offset, byte[] actual) {
        check(offset, actual, Harm.MEMORY_CHANGED, "memory");
        words.forEach((at, value) -> checkWord(at, value, offset, actual));
    }

    /** Compares a word with what a requester sends from it. */
    void checkWords(int offset, byte[] sent) {
        words.forEach((at, value) -> checkWord(at, value, offset, sent));
    }

    private static void checkWord(int at, long value, int offset, byte[] actual) {
        long found = at >= offset && at + Long.BYTES <= offset + actual.length
                ? ByteBuffer.wrap(actual).getLong(at - offset)
                : value;
        if (found != value && Long.reverseBytes(found) != value) {
            throw Harm.MEMORY_CHANGED.of(
                    String.format("the word at offset %d has the bytes %016x, not the value 0x%x", at, found, value));
        }
    }

    /** Learns the bytes that were unknown, and names the first of the others that differs. */
    private void check(int offset, byte[] actual, Harm harm, String source) {
        int start = index(offset, actual.length);
        int end = start + actual.length;
        for (int from = unknown.nextSetBit(start); from >= 0 && from < end; from = unknown.nextSetBit(from)) {
            int to = Math.min(end, unknown.nextClearBit(from));
            System.arraycopy(actual, from - start, bytes, from, to - from);
            unknown.clear(from, to);
        }
        int at = Arrays.mismatch(bytes, start, end, actual, 0, actual.length);
        if (at >= 0) {
            long count = IntStream.range(at, actual.length)
                    .filter(i -> actual[i] != bytes[start + i])
                    .count();
            throw harm.of(String.format(
                    "%s has 0x%02x at offset %d, not 0x%02x; %d of %d bytes differ",
                    source, actual[at], offset + at, bytes[start + at], count, actual.length));
        }
    }

    private int index(int offset, int length) {
        if (origin + offset < 0 || length < 0 || length > bytes.length - origin - offset) {
            throw new IllegalArgumentException(
                    "the script names " + length + " bytes at offset " + offset + ", outside the case's memory");
        }
        return origin + offset;
    }
}
