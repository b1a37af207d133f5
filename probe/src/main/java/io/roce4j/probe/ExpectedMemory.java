package io.roce4j.probe;

import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Violation;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;

/** What a case has said about the target's memory. */
final class ExpectedMemory {
    private final byte[] bytes;
    private final BitSet unknown = new BitSet();
    private final Map<Integer, Long> words = new TreeMap<>();

    ExpectedMemory(int length) {
        bytes = Host.background(length);
    }

    void store(int offset, byte[] data, int length) {
        checkRange(offset, length);
        System.arraycopy(data, 0, bytes, offset, length);
        unknown.clear(offset, offset + length);
    }

    void forget(int offset, int length) {
        checkRange(offset, length);
        unknown.set(offset, offset + length);
    }

    void expectWord(int offset, long value) {
        forget(offset, Long.BYTES);
        words.put(offset, value);
    }

    /** Compares what a READ returned, and learns the bytes that were unknown. */
    void checkRead(int offset, byte[] data) {
        checkRange(offset, data.length);
        compare(offset, data, data.length, "a READ response");
        store(offset, data, data.length);
    }

    void checkAll(byte[] actual) {
        compare(0, actual, bytes.length, "memory");
        words.forEach((offset, value) -> {
            long found = ByteBuffer.wrap(actual).getLong(offset);
            if (found != value && Long.reverseBytes(found) != value) {
                throw new Violation(
                        Violation.Harm.MEMORY_CHANGED,
                        String.format(
                                "the word at offset %d has the bytes %016x, not the value 0x%x",
                                offset - Plan.REGION_OFFSET, found, value));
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
                                source, actual[i], offset + i - Plan.REGION_OFFSET, bytes[offset + i]));
            }
        }
    }

    private void checkRange(int offset, int length) {
        if (offset < 0 || length < 0 || length > bytes.length - offset) {
            throw new IllegalArgumentException("the script names " + length + " bytes at offset "
                    + (offset - Plan.REGION_OFFSET) + ", outside the case's memory");
        }
    }
}
