package io.roce4j.probe.internal;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;

/** What a case has said about the target's memory. */
public final class ExpectedMemory {
    private final byte[] bytes;
    private final BitSet unknown = new BitSet();
    private final Map<Integer, Long> words = new TreeMap<>();

    private final int origin;

    /** Messages count offsets from {@code origin}, where the region starts. */
    public ExpectedMemory(int length, int origin) {
        bytes = Host.background(length);
        this.origin = origin;
    }

    public int origin() {
        return origin;
    }

    public void store(int offset, byte[] data, int length) {
        checkRange(offset, length);
        System.arraycopy(data, 0, bytes, offset, length);
        unknown.clear(offset, offset + length);
    }

    public void forget(int offset, int length) {
        checkRange(offset, length);
        unknown.set(offset, offset + length);
    }

    public void expectWord(int offset, long value) {
        forget(offset, Long.BYTES);
        words.put(offset, value);
    }

    /** Compares bytes that the target sent, and learns the bytes that were unknown. */
    public void checkSent(int offset, byte[] data, String source) {
        checkRange(offset, data.length);
        compare(offset, data, data.length, source);
        store(offset, data, data.length);
    }

    /** Compares the memory from {@code start} on with the first {@code length} bytes of {@code actual}. */
    public void checkAll(int start, byte[] actual, int length) {
        compare(start, actual, length, "memory");
        words.forEach((offset, value) -> {
            if (offset < start || offset + Long.BYTES > start + length) {
                return;
            }
            long found = ByteBuffer.wrap(actual).getLong(offset - start);
            if (found != value && Long.reverseBytes(found) != value) {
                throw new Violation(
                        Violation.Harm.MEMORY_CHANGED,
                        String.format(
                                "the word at offset %d has the bytes %016x, not the value 0x%x",
                                offset - origin, found, value));
            }
        });
    }

    private void compare(int offset, byte[] actual, int length, String source) {
        for (int i = 0; i < length; i++) {
            if (actual[i] != bytes[offset + i] && !unknown.get(offset + i)) {
                throw new Violation(
                        Violation.Harm.MEMORY_CHANGED,
                        String.format(
                                "%s has 0x%02x at offset %d, not 0x%02x",
                                source, actual[i], offset + i - origin, bytes[offset + i]));
            }
        }
    }

    private void checkRange(int offset, int length) {
        if (offset < 0 || length < 0 || length > bytes.length - offset) {
            throw new IllegalArgumentException("the script names " + length + " bytes at offset " + (offset - origin)
                    + ", outside the case's memory");
        }
    }
}
