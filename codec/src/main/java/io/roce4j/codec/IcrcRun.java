package io.roce4j.codec;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Checks the ICRCs of many packets with one CRC, since starting and ending a CRC costs more than a short packet's bytes
 * do. One wrong packet always spoils the run, and several cancel out once in 2^32 times. It belongs to one thread.
 */
public final class IcrcRun {
    /** It stays in a core's first-level cache. */
    private static final int BYTES = 16 << 10;

    private static final int PREFIX_LENGTH = 8;

    private final CRC32 crc = new CRC32();
    private final byte[] bytes = new byte[BYTES];
    private final ByteBuffer words = ByteBuffer.wrap(bytes);
    private int end;

    /** Starts an empty run. */
    public IcrcRun() {
        restart();
    }

    /** Adds a wholly captured RoCE packet that is at least a BTH and an ICRC long, or returns false if it is too long. */
    public boolean add(FrameView frame) {
        int headerLength = frame.transportOffset() - frame.networkOffset();
        int length = headerLength + frame.transportLength();
        if (end + PREFIX_LENGTH + length > BYTES) {
            if (PREFIX_LENGTH + length > BYTES) {
                return false;
            }
            flush();
        }
        int start = end + PREFIX_LENGTH;
        end = start + length;
        // A right ICRC, inverted, clears the register. From there, four zeros and four ones do what the prefix does.
        words.putLong(start - PREFIX_LENGTH, 0xFFFF_FFFFL);
        frame.buffer().getBytes(frame.networkOffset(), bytes, start, length);
        Icrc.mask(words, start, headerLength);
        words.putInt(end - Icrc.LENGTH, ~words.getInt(end - Icrc.LENGTH));
        return true;
    }

    /** Returns whether all that were added are right, and starts anew. */
    public boolean check() {
        flush();
        boolean right = (int) crc.getValue() == -1;
        restart();
        return right;
    }

    private void flush() {
        crc.update(bytes, 0, end);
        end = 0;
    }

    private void restart() {
        crc.reset();
        words.putInt(0, -1);
        end = Integer.BYTES;
    }
}
