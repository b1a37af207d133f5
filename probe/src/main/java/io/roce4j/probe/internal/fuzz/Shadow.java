package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The model's copy of the target's memory. */
final class Shadow {
    private final @Nullable Host host;

    /** Bytes that a fixed device was free to change, until it shows them. */
    private final BitSet unknown = new BitSet();

    private final byte[] bytes;

    Shadow(Host host, int length) {
        this.host = host;
        host.fill(length);
        bytes = Host.background(length);
    }

    /** For a fixed device, whose memory only a READ shows. */
    Shadow(int length) {
        host = null;
        bytes = Host.background(length);
    }

    int length() {
        return bytes.length;
    }

    void store(int offset, PacketView packet) {
        packet.buffer().getBytes(packet.payloadOffset(), bytes, offset, packet.payloadLength());
        unknown.clear(offset, offset + packet.payloadLength());
    }

    void store(int offset, byte[] data) {
        System.arraycopy(data, 0, bytes, offset, data.length);
    }

    /** Takes over a range that the target was free to change. */
    void adopt(int offset, int length) {
        if (length > 0 && host == null) {
            unknown.set(offset, offset + length);
        } else if (length > 0 && host != null) {
            System.arraycopy(host.memory(bytes.length), offset, bytes, offset, length);
        }
    }

    boolean holds(int offset, byte[] data) {
        for (int at = unknown.nextSetBit(offset); at >= 0 && at < offset + data.length; at = unknown.nextSetBit(at)) {
            bytes[at] = data[at - offset];
            unknown.clear(at);
        }
        return Arrays.equals(bytes, offset, offset + data.length, data, 0, data.length);
    }

    /** Names the first byte of a READ response that this does not hold. */
    Violation misread(int offset, byte[] data) {
        int at = Arrays.mismatch(bytes, offset, offset + data.length, data, 0, data.length);
        return new Violation(
                Violation.Harm.MEMORY_DISCLOSED,
                String.format(
                        "a READ response has 0x%02x for offset %d, not 0x%02x%s",
                        data[at],
                        offset + at,
                        bytes[offset + at],
                        host == null ? ": this READ or an earlier request went wrong" : ""));
    }

    /** Runs an atomic in whichever byte order explains {@code original}, and tells whether one does. */
    boolean runAtomic(int offset, PacketView request, long original) {
        if (!unknown.get(offset, offset + Long.BYTES).isEmpty()) {
            adopt(offset, Long.BYTES);
            return true;
        }
        ByteBuffer words = ByteBuffer.wrap(bytes);
        long big = words.getLong(offset);
        long little = Long.reverseBytes(big);
        if (original != big && original != little) {
            return false;
        }
        boolean add = request.opcode().operation() == Operation.FETCH_ADD;
        long result =
                add ? original + request.swapOrAdd() : original == request.compare() ? request.swapOrAdd() : original;
        if (big == little && host == null) {
            adopt(offset, Long.BYTES);
            return true;
        }
        boolean bigEndian = (big == little && host != null)
                ? ByteBuffer.wrap(host.memory(bytes.length)).getLong(offset) == result
                : original == big;
        words.putLong(offset, bigEndian ? result : Long.reverseBytes(result));
        return true;
    }

    long littleEndianWord(int offset) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(offset);
    }

    void check() {
        byte[] actual = Objects.requireNonNull(host).memory(bytes.length);
        int at = Arrays.mismatch(bytes, 0, bytes.length, actual, 0, bytes.length);
        if (at >= 0) {
            throw new Violation(
                    Violation.Harm.MEMORY_CHANGED,
                    String.format(
                            "the byte at 0x%x is 0x%02x, and should be 0x%02x", Host.BASE + at, actual[at], bytes[at]));
        }
    }
}
