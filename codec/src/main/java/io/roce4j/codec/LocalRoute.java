package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import java.util.zip.CRC32;

/** The local route header (LRH) of native InfiniBand, and the two CRCs that cover it. */
final class LocalRoute {
    static final int BYTES = 8;
    static final int NEXT_BTH = 2;
    static final int NEXT_GRH = 3;

    /** x^16 + x^12 + x^3 + x + 1, with the lowest power in the highest bit. */
    private static final int VCRC_POLYNOMIAL = 0xD008;

    private static final char[] VCRC_TABLE = new char[256];

    static {
        for (int i = 0; i < VCRC_TABLE.length; i++) {
            int remainder = i;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                remainder = (remainder >>> 1) ^ ((remainder & 1) * VCRC_POLYNOMIAL);
            }
            VCRC_TABLE[i] = (char) remainder;
        }
    }

    private LocalRoute() {}

    /** The ICRC of a packet without a GRH. Such a packet meets no router, so of its LRH only the VL can change. */
    static int icrc(ByteBuf frame, int offset, int transportLength) {
        byte[] covered = new byte[BYTES + transportLength - Icrc.LENGTH];
        frame.getBytes(offset, covered);
        covered[0] |= (byte) 0xF0;
        covered[BYTES + 4] = -1;
        CRC32 crc = new CRC32();
        crc.update(covered);
        return (int) crc.getValue();
    }

    /** The VCRC covers every byte before it. */
    static int vcrc(ByteBuf frame, int from, int to) {
        int remainder = 0xFFFF;
        for (int at = from; at < to; at++) {
            remainder = (remainder >>> Byte.SIZE) ^ VCRC_TABLE[(remainder ^ frame.getByte(at)) & 0xFF];
        }
        return remainder ^ 0xFFFF;
    }
}
