package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBufUtil;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;

/** The bytes that one packet's ICRC covers, with the CRCs that a sender's mistakes would give. */
final class CoveredBytes {
    private static final int PREFIX = 8;
    private static final int UDP_LENGTH = 8;
    private static final Field BTH_BYTE = new Field("BTH byte 4", true, 4, 0xFF00_0000);
    private static final Field UDP_CHECKSUM = new Field("the UDP checksum", true, -2, 0xFFFF_0000);
    private static final List<Field> OF_IPV4 = List.of(
            new Field("the DSCP and ECN byte", false, 0, 0x00FF_0000),
            new Field("the TTL", false, 8, 0xFF00_0000),
            new Field("the IPv4 checksum", false, 8, 0x0000_FFFF),
            UDP_CHECKSUM,
            BTH_BYTE);
    private static final List<Field> OF_IPV6 = List.of(
            new Field("the traffic class", false, 0, 0x0FF0_0000),
            new Field("the flow label", false, 0, 0x000F_FFFF),
            new Field("the hop limit", false, 4, 0x0000_00FF),
            BTH_BYTE,
            UDP_CHECKSUM);
    private static final List<Field> OF_GRH = OF_IPV6.subList(0, OF_IPV6.size() - 1);

    /** Bits that the ICRC replaces with ones, in the word at an offset from the IP header or the BTH. */
    record Field(String name, boolean fromBth, int offset, int mask) {}

    private final FrameView view = new FrameView();
    private final Icrc right = new Icrc();
    private final CRC32 crc = new CRC32();
    private boolean hasUdp;
    private int icrc;

    void wrap(Packet packet) {
        hasUdp = packet.show(view) == FrameView.Content.ROCE_V2;
        icrc = view.expectedIcrc(right);
    }

    /** The right one. */
    int icrc() {
        return icrc;
    }

    int headerLength() {
        return view.transportOffset() - view.networkOffset();
    }

    int length() {
        return headerLength() + view.transportLength() - Icrc.LENGTH;
    }

    int uint16(int offset) {
        return view.buffer().getUnsignedShort(view.networkOffset() + offset);
    }

    List<Field> variantFields() {
        return !view.isIpv6() ? OF_IPV4 : hasUdp ? OF_IPV6 : OF_GRH;
    }

    /** The fields that NAT, an offload or a mirror may change after the ICRC is computed, by their offsets. */
    Map<String, Integer> rewritableFields() {
        Map<String, Integer> fields = new LinkedHashMap<>();
        if (hasUdp) {
            fields.put("UDP source port", headerLength() - UDP_LENGTH);
        }
        if (!view.isIpv6()) {
            fields.put("IPv4 Identification", 4);
            fields.put("IPv4 flags word", 6);
        }
        fields.put("source address's last 16 bits", view.isIpv6() ? 22 : 14);
        fields.put("destination address's last 16 bits", view.isIpv6() ? 38 : 18);
        return fields;
    }

    int crc(boolean noPrefix, boolean noPad, int unmasked) {
        int prefix = noPrefix ? 0 : PREFIX;
        int pad = noPad ? (uint16(headerLength()) >> 4) & 3 : 0;
        ByteBuffer input = ByteBuffer.allocate(prefix + length()).putLong(0, -1);
        view.buffer().getBytes(view.networkOffset(), input.array(), prefix, length());
        List<Field> fields = variantFields();
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            int at = prefix + field.offset() + (field.fromBth() ? headerLength() : 0);
            input.putInt(at, input.getInt(at) | (((unmasked >> i) & 1) == 0 ? field.mask() : 0));
        }
        crc.reset();
        crc.update(input.array(), 0, input.capacity() - pad);
        return (int) crc.getValue();
    }

    /** Linux rxe feeds the transport headers of a FLUSH into the CRC twice. */
    int crcOfRxeFlush() {
        crc(false, false, 0);
        crc.update(ByteBufUtil.getBytes(view.buffer(), view.transportOffset(), length() - headerLength()));
        return (int) crc.getValue();
    }
}
