package io.roce4j.analyzer.internal.decode;

import java.util.zip.CRC32;

/**
 * Checks the ICRCs of many RoCEv2 packets in one pass, since starting a CRC costs more than a short packet's bytes do.
 *
 * <p>It writes over the array that the packets lie in. Each packet is masked and its ICRC inverted, which leaves the
 * CRC register at zero if that was right; zeros in the gap keep it so, and four 0xFF bytes start the next packet. One
 * wrong packet always spoils the end; several cancel out once in 2^32 times.
 */
final class IcrcBatch {
    /** The bytes before a packet that must be free to write over. */
    static final int GAP = 12;

    private static final long LOW_HALF = 0xFFFF_FFFFL;
    private static final byte ONES = -1;
    private static final int NONE = -1;

    private final CRC32 crc = new CRC32();
    private final byte[] bytes;
    private int start = NONE;
    private int end;

    IcrcBatch(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Adds a packet that lies after those added before, given where its IP header and its BTH start. */
    void add(int ip, int bth, int packetEnd, boolean ipv4) {
        byte[] bytes = this.bytes;
        if (start == NONE) {
            start = ip - Long.BYTES;
            Bytes.put(bytes, start, -1);
        } else {
            for (int at = end; at < ip - Long.BYTES; at += Long.BYTES) {
                Bytes.put(bytes, at, 0);
            }
            Bytes.put(bytes, ip - Long.BYTES, LOW_HALF);
        }
        if (ipv4) {
            bytes[ip + 1] = ONES;
            bytes[ip + 8] = ONES;
            bytes[ip + 10] = ONES;
            bytes[ip + 11] = ONES;
        } else {
            Bytes.put(bytes, ip, Bytes.get(bytes, ip) | 0x0FFF_FFFF_0000_00FFL);
        }
        Bytes.put(bytes, bth - 2, Bytes.get(bytes, bth - 2) | 0xFFFF_0000_0000_FF00L);
        Bytes.put(bytes, packetEnd - Long.BYTES, Bytes.get(bytes, packetEnd - Long.BYTES) ^ LOW_HALF);
        end = packetEnd;
    }

    /** Returns whether every ICRC added since the last call is right. */
    boolean check() {
        if (start == NONE) {
            return true;
        }
        crc.reset();
        crc.update(bytes, start, end - start);
        start = NONE;
        return crc.getValue() == LOW_HALF;
    }
}
