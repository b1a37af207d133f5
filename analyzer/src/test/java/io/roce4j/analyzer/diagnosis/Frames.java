package io.roce4j.analyzer.diagnosis;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import io.roce4j.codec.capture.StoredFrame;

/** The bytes of what is not RoCE. */
final class Frames {
    private Frames() {}

    static byte[] nvmeRead(int id, int key, int length) {
        return Unpooled.buffer(64, 64)
                .setShort(0, 0x0240)
                .setShortLE(2, id)
                .setIntLE(4, 1)
                .setLongLE(24, Workloads.BUFFER)
                .setMediumLE(32, length)
                .setIntLE(35, key)
                .setByte(39, 0x40)
                .setShortLE(48, length / 512 - 1)
                .array();
    }

    static byte[] nvmeCompletion(int id) {
        return Unpooled.buffer(16, 16).setShortLE(10, 1).setShortLE(12, id).array();
    }

    static byte[] pause(long mac, int quanta) {
        return ByteBufUtil.getBytes(ethernet(0x0180_C200_0001L, mac, 0x8808)
                .writeShort(0x0101)
                .writeShort(1 << 3)
                .writeZero(6)
                .writeShort(quanta)
                .writeZero(34));
    }

    static byte[] lldp() {
        return ByteBufUtil.getBytes(
                ethernet(0x0180_C200_000EL, 0x0200_5E00_00FFL, 0x88CC).writeZero(46));
    }

    /** An ARP reply, or a neighbour advertisement. */
    static byte[] claim(String address, long mac, Host to, boolean vlan) {
        byte[] own = NetUtil.createByteArrayFromIpAddressString(address);
        ByteBuf body = Unpooled.buffer();
        if (own.length == 16) {
            writeMac(
                    body.writeInt(136 << 24)
                            .writeInt(0x6000_0000)
                            .writeBytes(own)
                            .writeShort(0x0201),
                    mac);
            return icmp(address, mac, to, body, vlan);
        }
        ByteBuf frame = tagged(to.mac, mac, 0x0806, vlan).writeLong(0x0001_0800_0604_0002L);
        writeMac(writeMac(frame, mac).writeBytes(own), to.mac)
                .writeBytes(NetUtil.createByteArrayFromIpAddressString(to.address));
        return ByteBufUtil.getBytes(frame);
    }

    /** An ICMP error that quotes a frame. */
    static byte[] refusal(String from, Host to, int typeAndCode, StoredFrame quoted, boolean vlan) {
        int ip = vlan ? 18 : 14;
        ByteBuf body = Unpooled.buffer()
                .writeShort(typeAndCode)
                .writeShort(0)
                .writeInt(1500)
                .writeBytes(quoted.buffer(), ip, Math.min(56, quoted.capturedLength() - ip));
        return icmp(from, Host.ROUTER_MAC, to, body, vlan);
    }

    private static byte[] icmp(String from, long mac, Host to, ByteBuf body, boolean vlan) {
        byte[] source = NetUtil.createByteArrayFromIpAddressString(from);
        ByteBuf frame = source.length == 16
                ? tagged(to.mac, mac, 0x86DD, vlan)
                        .writeInt(0x6000_0000)
                        .writeShort(body.readableBytes())
                        .writeShort(0x3AFF)
                : tagged(to.mac, mac, 0x0800, vlan)
                        .writeShort(0x4500)
                        .writeShort(20 + body.readableBytes())
                        .writeInt(0)
                        .writeInt(0x4001_0000);
        return ByteBufUtil.getBytes(frame.writeBytes(source)
                .writeBytes(NetUtil.createByteArrayFromIpAddressString(to.address))
                .writeBytes(body));
    }

    private static ByteBuf tagged(long to, long from, int type, boolean vlan) {
        return vlan ? ethernet(to, from, 0x8100).writeShort(100).writeShort(type) : ethernet(to, from, type);
    }

    private static ByteBuf ethernet(long to, long from, int type) {
        return writeMac(writeMac(Unpooled.buffer(), to), from).writeShort(type);
    }

    private static ByteBuf writeMac(ByteBuf out, long mac) {
        return out.writeShort((int) (mac >>> 32)).writeInt((int) mac);
    }
}
