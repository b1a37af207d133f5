package io.roce4j.analyzer.internal.anonymize;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.StoredFrame;
import java.util.Arrays;

/**
 * A frame and its anonymous copy, which starts as zeros. Only what is named gets there, so a field that was forgotten is
 * lost and not leaked. What the capture cut off is passed over.
 */
final class Copy {
    final Aliases aliases;
    final ByteBuf from = Unpooled.buffer();
    final ByteBuf to = Unpooled.buffer();

    /** Where the bytes end that may be read. */
    int end;

    Copy(Aliases aliases) {
        this.aliases = aliases;
    }

    /** Returns the frame as it lies in {@link #from}. */
    Frame start(Frame frame) {
        end = frame.capturedLength();
        from.clear().writeBytes(frame.buffer(), frame.offset(), end);
        to.clear().ensureWritable(end);
        Arrays.fill(to.array(), 0, end, (byte) 0);
        return new StoredFrame(
                from, 0, end, frame.originalLength(), frame.timestampNanos(), frame.interfaceId(), frame.linkType());
    }

    /** The same range of the copy as of the original. */
    Frame copyOf(Frame original) {
        return new StoredFrame(
                to,
                original.offset(),
                original.capturedLength(),
                original.originalLength(),
                original.timestampNanos(),
                original.interfaceId(),
                original.linkType());
    }

    boolean has(int at, int length) {
        return at >= 0 && length >= 0 && length <= end - at;
    }

    int uint8(int at) {
        return has(at, 1) ? from.getUnsignedByte(at) : 0;
    }

    int uint16(int at) {
        return has(at, 2) ? from.getUnsignedShort(at) : 0;
    }

    int int32(int at) {
        return has(at, 4) ? from.getInt(at) : 0;
    }

    void keep(int at, int length) {
        if (at < end) {
            System.arraycopy(from.array(), at, to.array(), at, Math.min(length, end - at));
        }
    }

    void set(int at, int octet) {
        if (has(at, 1)) {
            to.setByte(at, octet);
        }
    }

    void mac(int at) {
        if (has(at, 6)) {
            long alias = aliases.mac(((long) from.getUnsignedShort(at) << Integer.SIZE) | from.getUnsignedInt(at + 2));
            to.setShort(at, (int) (alias >>> Integer.SIZE)).setInt(at + 2, (int) alias);
        }
    }

    void ipv4(int at) {
        if (has(at, 4)) {
            to.setInt(at, (int) aliases.host(Address.read(from, at, false, 0)).low());
        }
    }

    /** Also a GID. */
    void ipv6(int at) {
        if (has(at, 16)) {
            Address alias = aliases.host(Address.read(from, at, true, 0));
            to.setLong(at, alias.high()).setLong(at + Long.BYTES, alias.low());
        }
    }

    void lid(int at) {
        if (has(at, 2)) {
            to.setShort(at, (int) aliases.host(new Address(FrameView.LID_PREFIX, uint16(at), 0))
                    .low());
        }
    }

    void value64(Aliases.Use use, int at) {
        if (has(at, 8)) {
            to.setLong(at, aliases.value(use, from.getLong(at)));
        }
    }

    void value32(Aliases.Use use, int at) {
        if (has(at, 4)) {
            to.setInt(at, (int) aliases.value(use, from.getUnsignedInt(at)));
        }
    }

    /**
     * Writes the Internet checksum of some bytes, after they are written. A wrong one stays wrong, by another amount, as
     * that of an offloading adapter is the sum of the addresses. One that the capture cannot confirm counts as right.
     *
     * @param addresses where those of the pseudo-header are, which take {@code addressBytes}, or 0 without one
     */
    void checksum(int field, int start, int length, int addresses, int addressBytes, int protocol) {
        if (!has(field, 2)) {
            return;
        }
        int captured = Math.max(0, Math.min(length, end - start));
        long rest = addressBytes == 0 ? 0 : protocol + length;
        boolean wrong = captured == length
                && fold(sum(from, start, captured) + sum(from, addresses, addressBytes) + rest) != 0xFFFF;
        to.setShort(field, 0);
        int right = ~fold(sum(to, start, captured) + sum(to, addresses, addressBytes) + rest) & 0xFFFF;
        if (!wrong) {
            to.setShort(field, right == 0 && protocol == Headers.UDP ? 0xFFFF : right);
        } else if (uint16(field) != 0 || right == 0) {
            to.setShort(field, right == 1 ? 2 : right ^ 1);
        }
    }

    private static long sum(ByteBuf bytes, int start, int length) {
        long sum = 0;
        int at = start;
        for (; at + Integer.BYTES <= start + length; at += Integer.BYTES) {
            sum += bytes.getUnsignedInt(at);
        }
        for (int shift = 24; at < start + length; at++, shift -= Byte.SIZE) {
            sum += (long) bytes.getUnsignedByte(at) << shift;
        }
        return sum;
    }

    private static int fold(long sum) {
        return sum == 0 ? 0 : (int) ((sum - 1) % 0xFFFF) + 1;
    }
}
