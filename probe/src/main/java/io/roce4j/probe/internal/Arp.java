package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An ARP message for IPv4 in an untagged Ethernet frame. */
record Arp(int operation, long senderMac, int senderAddress, int targetAddress) {
    private static final int REQUEST = 1;
    private static final int REPLY = 2;
    private static final int START = 14;
    private static final int END = 42;
    private static final int SHORTEST_FRAME = 60;
    private static final long BROADCAST = 0xFFFF_FFFF_FFFFL;

    /** Ethernet, IPv4, and the lengths of their addresses. */
    private static final long KINDS = 0x0001_0800_06_04L;

    static @Nullable Arp parse(ByteBuf frame) {
        return frame.readableBytes() < END || frame.getLong(START) >>> 16 != KINDS
                ? null
                : new Arp(
                        frame.getShort(START + 6),
                        frame.getLong(START + 8) >>> 16,
                        frame.getInt(START + 14),
                        frame.getInt(START + 24));
    }

    static ByteBuf request(long mac, InetAddress local, InetAddress peer) {
        return new Arp(REQUEST, mac, bits(local), bits(peer)).frame(BROADCAST, 0);
    }

    boolean isFrom(InetAddress address) {
        return address instanceof Inet4Address && senderAddress == bits(address);
    }

    boolean asksFor(InetAddress address) {
        return operation == REQUEST && address instanceof Inet4Address && targetAddress == bits(address);
    }

    ByteBuf reply(long mac) {
        int ours = targetAddress;
        int theirs = senderAddress;
        return new Arp(REPLY, mac, ours, theirs).frame(senderMac, senderMac);
    }

    private ByteBuf frame(long destination, long targetMac) {
        ByteBuf frame = Unpooled.buffer(SHORTEST_FRAME);
        write48(write48(frame, destination), senderMac).writeShort(0x0806);
        write48(frame, KINDS).writeShort(operation);
        write48(frame, senderMac).writeInt(senderAddress);
        return write48(frame, targetMac).writeInt(targetAddress).writeZero(SHORTEST_FRAME - END);
    }

    private static ByteBuf write48(ByteBuf frame, long value) {
        return frame.writeShort((int) (value >>> 32)).writeInt((int) value);
    }

    private static int bits(InetAddress address) {
        return ByteBuffer.wrap(address.getAddress()).getInt();
    }
}
