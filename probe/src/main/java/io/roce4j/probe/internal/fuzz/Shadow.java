package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The model's copy of the target's memory. */
final class Shadow {
    private final Host host;
    private final byte[] bytes;

    Shadow(Host host, int length) {
        this.host = host;
        host.fill(length);
        bytes = Host.background(length);
    }

    int length() {
        return bytes.length;
    }

    void store(int offset, PacketView packet) {
        packet.buffer().getBytes(packet.payloadOffset(), bytes, offset, packet.payloadLength());
    }

    void store(int offset, byte[] data) {
        System.arraycopy(data, 0, bytes, offset, data.length);
    }

    /** Takes over a range that the target was free to change. */
    void adopt(int offset, int length) {
        if (length > 0) {
            System.arraycopy(host.memory(bytes.length), offset, bytes, offset, length);
        }
    }

    boolean holds(int offset, byte[] data) {
        return Arrays.equals(bytes, offset, offset + data.length, data, 0, data.length);
    }

    /** Runs an atomic in whichever byte order explains {@code original}, and tells whether one does. */
    boolean runAtomic(int offset, PacketView request, long original) {
        ByteBuffer words = ByteBuffer.wrap(bytes);
        long big = words.getLong(offset);
        long little = Long.reverseBytes(big);
        if (original != big && original != little) {
            return false;
        }
        boolean add = request.opcode().operation() == Operation.FETCH_ADD;
        long result =
                add ? original + request.swapOrAdd() : original == request.compare() ? request.swapOrAdd() : original;
        boolean bigEndian =
                big == little ? ByteBuffer.wrap(host.memory(bytes.length)).getLong(offset) == result : original == big;
        words.putLong(offset, bigEndian ? result : Long.reverseBytes(result));
        return true;
    }

    long littleEndianWord(int offset) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(offset);
    }

    void check() {
        byte[] actual = host.memory(bytes.length);
        int at = Arrays.mismatch(bytes, 0, bytes.length, actual, 0, bytes.length);
        if (at >= 0) {
            throw new Violation(
                    Violation.Harm.MEMORY_CHANGED,
                    String.format(
                            "the byte at 0x%x is 0x%02x, and should be 0x%02x", Host.BASE + at, actual[at], bytes[at]));
        }
    }
}
