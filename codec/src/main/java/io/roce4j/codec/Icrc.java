package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.zip.CRC32;

/**
 * Computes the invariant CRC of RoCEv2 over IPv4 or IPv6, and of RoCEv1. The value goes on the wire least significant
 * byte first. An instance allocates nothing per packet, leaves the packet unchanged, and belongs to one thread.
 */
public final class Icrc {
    public static final int LENGTH = 4;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final int GRH_LENGTH = 40;

    /** The JDK's CRC folds whole blocks with vector instructions, and any odd tail a byte at a time. */
    private static final int BLOCK = 16;

    /** Up to here, copying the whole packet costs less than a second CRC call. */
    private static final int COPY_LIMIT = 448;

    /** Where the network header starts in the scratch array; the room before it takes the prefix. */
    private static final int START = 32;

    private final CRC32 crc = new CRC32();
    private byte[] scratch = new byte[1024];

    /**
     * The ICRC of a packet whose network header stands before it in the same buffer.
     *
     * @param networkOffset the index of the IP header or GRH
     * @param transportOffset the index of the BTH
     * @param transportLength BTH through ICRC; the ICRC's own bytes are not read
     */
    public int compute(ByteBuf frame, int networkOffset, int transportOffset, int transportLength) {
        int headerLength = transportOffset - networkOffset;
        int covered = transportLength - LENGTH;
        int copied = copiedPart(covered);
        frame.getBytes(networkOffset, scratchFor(headerLength + copied), START, headerLength + copied);
        return finish(headerLength, frame, transportOffset, copied, covered);
    }

    /** The ICRC of a packet as it would be behind other IP and UDP headers. */
    int compute(byte[] headers, ByteBuf packet, int transportOffset, int transportLength) {
        int covered = transportLength - LENGTH;
        int copied = copiedPart(covered);
        System.arraycopy(headers, 0, scratchFor(headers.length + copied), START, headers.length);
        packet.getBytes(transportOffset, scratch, START + headers.length, copied);
        return finish(headers.length, packet, transportOffset, copied, covered);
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

    private static int copiedPart(int covered) {
        if (covered < PacketView.BTH_LENGTH) {
            throw new IllegalArgumentException("a packet is at least a BTH and an ICRC long");
        }
        return covered <= COPY_LIMIT ? covered : BLOCK + (covered & (BLOCK - 1));
    }

    private byte[] scratchFor(int bytes) {
        if (scratch.length < START + bytes) {
            scratch = new byte[START + bytes];
        }
        return scratch;
    }

    private int finish(int headerLength, ByteBuf packet, int transportOffset, int copied, int covered) {
        byte[] bytes = scratch;
        maskVariantFields(bytes, headerLength);
        // The first four of the eight 0xFF bytes clear the CRC register, and zeros leave it clear. So zeros after
        // them change nothing, and stretch the input to whole blocks.
        int end = START + headerLength + copied;
        int from = START - 8 - (-(headerLength + copied + 8) & (BLOCK - 1));
        LONGS.set(bytes, START - 16, 0L);
        LONGS.set(bytes, START - 8, 0L);
        LONGS.set(bytes, from, 0xFFFF_FFFF_0000_0000L);
        LONGS.set(bytes, START - 8, (long) LONGS.get(bytes, START - 8) | 0xFFFF_FFFFL);
        crc.reset();
        crc.update(bytes, from, end - from);
        if (copied < covered) {
            update(packet, transportOffset + copied, covered - copied);
        }
        return (int) crc.getValue();
    }

    private static void maskVariantFields(byte[] bytes, int headerLength) {
        int bth = START + headerLength;
        long first = (long) LONGS.get(bytes, START);
        boolean ipv4 = first >>> 60 == 4;
        if (ipv4) {
            bytes[START + 1] = -1;
            bytes[START + 8] = -1;
            bytes[START + 10] = -1;
            bytes[START + 11] = -1;
        } else {
            LONGS.set(bytes, START, first | 0x0FFF_FFFF_0000_00FFL);
        }
        if (ipv4 || headerLength > GRH_LENGTH) {
            bytes[bth - 2] = -1;
            bytes[bth - 1] = -1;
        }
        bytes[bth + 4] = -1;
    }

    private void update(ByteBuf packet, int index, int length) {
        if (packet.hasArray()) {
            crc.update(packet.array(), packet.arrayOffset() + index, length);
        } else if (packet.nioBufferCount() == 1) {
            crc.update(packet.internalNioBuffer(index, length));
        } else {
            crc.update(packet.nioBuffer(index, length));
        }
    }
}
