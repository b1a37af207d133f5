package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Computes the invariant CRC of RoCEv2 over IPv4 or IPv6, and of RoCEv1. The value goes on the wire least significant
 * byte first. An instance allocates nothing per packet, leaves the packet unchanged, and belongs to one thread.
 */
public final class Icrc {
    public static final int LENGTH = 4;

    private static final byte ONES = -1;
    private static final int GRH_LENGTH = 40;
    private static final int PREFIX_LENGTH = 8;

    /** The JDK's CRC folds aligned blocks of this size with vector instructions, and the rest a byte at a time. */
    private static final int BLOCK = 16;

    /** Any legal packet fits. Copying it here costs less than a second, unaligned CRC call would. */
    private static final int SCRATCH_LENGTH = Mtu.MAX + 512;

    /** Direct, because only that can be aligned; one for each thread, because making one is slow. */
    private static final ThreadLocal<ByteBuffer> SCRATCH = new ThreadLocal<>() {
        @Override
        protected ByteBuffer initialValue() {
            return ByteBuffer.allocateDirect(SCRATCH_LENGTH + BLOCK).alignedSlice(BLOCK);
        }
    };

    private final CRC32 crc = new CRC32();

    /**
     * The ICRC of a packet whose network header stands before it in the same buffer.
     *
     * @param networkOffset the index of the IP header or GRH
     * @param transportOffset the index of the BTH
     * @param transportLength BTH through ICRC; the ICRC's own bytes are not read
     */
    public int compute(ByteBuf frame, int networkOffset, int transportOffset, int transportLength) {
        int length = transportOffset - networkOffset + covered(transportLength);
        int start = startFor(length);
        ByteBuffer scratch = scratchFor(start + length);
        copy(frame, networkOffset, scratch, start, length);
        return finish(scratch, start, transportOffset - networkOffset, length);
    }

    /** The ICRC of a packet as it would be behind other IP and UDP headers. */
    int compute(byte[] headers, ByteBuf packet, int transportOffset, int transportLength) {
        int length = headers.length + covered(transportLength);
        int start = startFor(length);
        ByteBuffer scratch = scratchFor(start + length).put(start, headers);
        copy(packet, transportOffset, scratch, start + headers.length, length - headers.length);
        return finish(scratch, start, headers.length, length);
    }

    /** The last ICRC that was computed, had its packet gone on with {@code bytes}. */
    int extend(ByteBuffer bytes) {
        crc.update(bytes);
        return (int) crc.getValue();
    }

    /**
     * Explains a wrong ICRC by a change in four covered bytes. A CRC is linear, so exactly one change fits; where the
     * field in question is narrower than four bytes, zeros in the rest of the result are evidence that it did change.
     *
     * @param distance the bytes from the first of the four up to the ICRC
     * @return what to XOR into the four bytes, read big-endian, to turn {@code computed} into {@code found}
     */
    public static int changeThatExplains(int computed, int found, int distance) {
        return Integer.reverseBytes(CrcRewind.rewind(computed ^ found, distance));
    }

    private static int covered(int transportLength) {
        if (transportLength < PacketView.BTH_LENGTH + LENGTH) {
            throw new IllegalArgumentException("a packet is at least a BTH and an ICRC long");
        }
        return transportLength - LENGTH;
    }

    /** Where the packet must start in the scratch buffer so that it ends with a block, and has room for the prefix. */
    private static int startFor(int length) {
        return PREFIX_LENGTH + (-(PREFIX_LENGTH + length) & (BLOCK - 1));
    }

    /** The first four of the eight 0xFF bytes clear the CRC register, and zeros between them and the rest leave it so. */
    private static ByteBuffer scratchFor(int end) {
        ByteBuffer scratch = end <= SCRATCH_LENGTH ? SCRATCH.get() : ByteBuffer.allocate(end);
        return scratch.clear().putLong(0, 0xFFFF_FFFF_0000_0000L).putLong(8, 0).putLong(16, 0);
    }

    private static void copy(ByteBuf source, int index, ByteBuffer scratch, int at, int length) {
        if (source.hasArray()) {
            scratch.put(at, source.array(), source.arrayOffset() + index, length);
        } else {
            ByteBuffer bytes = source.nioBufferCount() == 1
                    ? source.internalNioBuffer(index, length)
                    : source.nioBuffer(index, length);
            scratch.put(at, bytes, bytes.position(), length);
        }
    }

    private int finish(ByteBuffer scratch, int start, int headerLength, int length) {
        mask(scratch, start, headerLength);
        crc.reset();
        crc.update(scratch.putInt(start - 4, ONES).limit(start + length));
        return (int) crc.getValue();
    }

    /** Replaces the fields that may change on the way with ones. */
    static void mask(ByteBuffer scratch, int start, int headerLength) {
        int bth = start + headerLength;
        boolean ipv4 = (scratch.get(start) & 0xF0) == 0x40;
        if (ipv4) {
            scratch.put(start + 1, ONES).put(start + 8, ONES).putShort(start + 10, ONES);
        } else {
            scratch.putLong(start, scratch.getLong(start) | 0x0FFF_FFFF_0000_00FFL);
        }
        if (ipv4 || headerLength > GRH_LENGTH) {
            scratch.putShort(bth - 2, ONES);
        }
        scratch.put(bth + 4, ONES);
    }
}
