package io.roce4j.codec;

import io.netty.buffer.ByteBuf;

/** Writes the network headers that stand before a BTH. Checksums are left zero. */
final class IpHeaders {
    static final int IPV4_LENGTH = 20;
    static final int IPV6_LENGTH = 40;
    static final int UDP_LENGTH = 8;
    static final int IDENTIFICATION_OFFSET = 4;
    static final int PROTOCOL_UDP = 17;
    static final int NEXT_HEADER_BTH = 0x1B;

    private static final int DONT_FRAGMENT = 0x4000;

    private IpHeaders() {}

    static void writeIpv4(ByteBuf out, int trafficClass, int hopLimit, int identification, int payloadLength) {
        out.writeByte(0x45).writeByte(trafficClass).writeShort(IPV4_LENGTH + payloadLength);
        out.writeShort(identification).writeShort(DONT_FRAGMENT);
        out.writeByte(hopLimit).writeByte(PROTOCOL_UDP).writeShort(0);
    }

    static void writeIpv6(ByteBuf out, int trafficClass, int flowLabel, int hopLimit, int next, int payloadLength) {
        out.writeInt((6 << 28) | ((trafficClass & 0xFF) << 20) | (flowLabel & 0xFFFFF));
        out.writeShort(payloadLength).writeByte(next).writeByte(hopLimit);
    }

    static void writeUdp(ByteBuf out, int sourcePort, int destinationPort, int payloadLength) {
        out.writeShort(sourcePort)
                .writeShort(destinationPort)
                .writeShort(UDP_LENGTH + payloadLength)
                .writeShort(0);
    }

    /** Sums the header without its checksum field. Zero has two forms in this arithmetic, and the one that is there counts. */
    static int ipv4Checksum(ByteBuf frame, int offset) {
        return ipv4Checksum(frame, offset, frame.getLong(offset), frame.getLong(offset + 8), frame.getInt(offset + 16));
    }

    /** For a caller that has read the first twenty bytes. */
    static int ipv4Checksum(ByteBuf frame, int offset, long start, long middle, int destination) {
        long sum = (start >>> Integer.SIZE)
                + (start & 0xFFFF_FFFFL)
                + (middle >>> 48)
                + (middle & 0xFFFF_FFFFL)
                + Integer.toUnsignedLong(destination);
        for (int at = 20; at < ((start >>> 54) & 0x3C); at += Integer.BYTES) {
            sum += frame.getUnsignedInt(offset + at);
        }
        sum = (sum & 0xFFFF) + ((sum >>> 16) & 0xFFFF) + (sum >>> 32);
        sum = (sum & 0xFFFF) + (sum >>> 16);
        int checksum = (int) ~(sum + (sum >>> 16)) & 0xFFFF;
        return checksum == 0 && (short) (middle >>> Integer.SIZE) == -1 ? 0xFFFF : checksum;
    }

    static void requireOneFamily(byte[] source, byte[] destination) {
        if (source.length != destination.length) {
            throw new IllegalArgumentException("source and destination must both be IPv4 or both be IPv6");
        }
    }
}
