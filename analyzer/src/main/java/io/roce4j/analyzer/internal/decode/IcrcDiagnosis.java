package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBufUtil;
import io.roce4j.analyzer.Cause;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.PacketView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Tries the common ways of getting an ICRC wrong, to find one that gives the value in a packet. */
final class IcrcDiagnosis {
    private static final int PREFIX = 8;
    private static final int UDP_LENGTH = 8;

    /** A field that the ICRC replaces with ones: its bits in each byte from an offset on. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Variant(String name, int offset, int... masks) {}

    /** Two covered bytes that something on the way may change. */
    private record Covered(String name, int offset) {}

    private final CRC32 crc = new CRC32();
    private byte[] original = {};
    private List<Variant> variants = List.of();

    /** Marks the packet as bad, and as untrusted unless the mistake shows that its bytes are as they were sent. */
    void explain(FrameView frame, PacketView transport, int expected, Packet packet) {
        int headerLength = frame.transportOffset() - frame.networkOffset();
        original =
                ByteBufUtil.getBytes(frame.buffer(), frame.networkOffset(), headerLength + packet.length - Icrc.LENGTH);
        variants = variants(frame, headerLength, packet.is(Headers.ROCE_V1));
        packet.flags |= Headers.ICRC_BAD;
        if (isRxeFlush(transport, headerLength, packet.icrc)) {
            packet.flags |= Headers.RXE_FLUSH_ICRC;
            return;
        }
        IcrcFault fault = miscomputed(expected, packet);
        if (fault == null) {
            fault = rewritten(frame, headerLength, expected, packet);
        }
        if (fault == null) {
            fault = new IcrcFault(expected, null, "");
            packet.flags &= ~Headers.TRUSTED;
        }
        packet.icrcFault = fault;
    }

    private boolean isRxeFlush(PacketView transport, int headerLength, int found) {
        if (transport.opcode().kind() != Kind.FLUSH) {
            return false;
        }
        compute(0, PREFIX, original.length);
        crc.update(original, headerLength, original.length - headerLength);
        return (int) crc.getValue() == found;
    }

    private @Nullable IcrcFault miscomputed(int expected, Packet packet) {
        int found = packet.icrc;
        if (found == 0) {
            return new IcrcFault(expected, Cause.ICRC_NOT_COMPUTED, "The field holds zero.");
        }
        IcrcFault fault = match(expected, expected, found, null, "");
        if (fault == null) {
            int withoutPrefix = compute(0, 0, original.length);
            fault = match(
                    expected,
                    withoutPrefix,
                    found,
                    Cause.ICRC_PREFIX_OMITTED,
                    "the eight leading 0xFF bytes are left out");
        }
        if (fault == null && packet.padCount > 0) {
            int withoutPad = compute(0, PREFIX, original.length - packet.padCount);
            fault = match(expected, withoutPad, found, Cause.ICRC_PAD_OMITTED, "the pad is left out");
        }
        for (int unmasked = 1; fault == null && unmasked < 1 << variants.size(); unmasked++) {
            int value = compute(unmasked, PREFIX, original.length);
            fault = match(expected, value, found, Cause.ICRC_FIELD_UNMASKED, names(unmasked));
        }
        return fault;
    }

    /** Any mistake in the input may come with a missing inversion or the wrong byte order. */
    private static @Nullable IcrcFault match(
            int expected, int value, int found, @Nullable Cause cause, String mistake) {
        boolean uninverted = ~value == found || Integer.reverseBytes(~value) == found;
        boolean swapped =
                value != found && ~value != found && Integer.reverseBytes(uninverted ? ~value : value) == found;
        if (value != found && !uninverted && !swapped) {
            return null;
        }
        List<String> mistakes = new ArrayList<>();
        if (cause != null) {
            mistakes.add(mistake);
        }
        if (uninverted) {
            mistakes.add("the final inversion is left out");
        }
        if (swapped) {
            mistakes.add("the bytes are swapped");
        }
        Cause named = cause != null ? cause : uninverted ? Cause.ICRC_NOT_INVERTED : Cause.ICRC_BYTE_SWAPPED;
        return new IcrcFault(
                expected, named, "The value found is what results if " + String.join(" and ", mistakes) + ".");
    }

    private @Nullable IcrcFault rewritten(FrameView frame, int headerLength, int expected, Packet packet) {
        List<Covered> fields = new ArrayList<>();
        if (!packet.is(Headers.ROCE_V1)) {
            fields.add(new Covered("UDP source port", headerLength - UDP_LENGTH));
        }
        if (!frame.isIpv6()) {
            fields.add(new Covered("IPv4 Identification", 4));
            fields.add(new Covered("IPv4 flags word", 6));
        }
        fields.add(new Covered("source address's last 16 bits", frame.isIpv6() ? 22 : 14));
        fields.add(new Covered("destination address's last 16 bits", frame.isIpv6() ? 38 : 18));
        for (Covered field : fields) {
            int change = Icrc.changeThatExplains(expected, packet.icrc, original.length - field.offset());
            if ((change & 0xFFFF) == 0) {
                int now = ((original[field.offset()] & 0xFF) << 8) | (original[field.offset() + 1] & 0xFF);
                String evidence = "The value found is right if the %s was 0x%04x, not 0x%04x."
                        .formatted(field.name(), now ^ (change >>> 16), now);
                return new IcrcFault(expected, Cause.ICRC_HEADER_REWRITTEN, evidence);
            }
        }
        return null;
    }

    private int compute(int unmasked, int prefix, int length) {
        byte[] input = new byte[prefix + length];
        Arrays.fill(input, 0, prefix, (byte) 0xFF);
        System.arraycopy(original, 0, input, prefix, length);
        for (int i = 0; i < variants.size(); i++) {
            Variant variant = variants.get(i);
            for (int at = 0; (unmasked >> i & 1) == 0 && at < variant.masks().length; at++) {
                input[prefix + variant.offset() + at] |= (byte) variant.masks()[at];
            }
        }
        crc.reset();
        crc.update(input);
        return (int) crc.getValue();
    }

    private String names(int unmasked) {
        List<String> names = new ArrayList<>();
        for (int i = 0; i < variants.size(); i++) {
            if ((unmasked >> i & 1) != 0) {
                names.add(variants.get(i).name());
            }
        }
        return String.join(", ", names) + (names.size() == 1 ? " is" : " are") + " not masked";
    }

    private static List<Variant> variants(FrameView frame, int headerLength, boolean roceV1) {
        List<Variant> variants = new ArrayList<>();
        if (frame.isIpv6()) {
            variants.add(new Variant("the traffic class", 0, 0x0F, 0xF0));
            variants.add(new Variant("the flow label", 1, 0x0F, 0xFF, 0xFF));
            variants.add(new Variant("the hop limit", 7, 0xFF));
        } else {
            variants.add(new Variant("the DSCP and ECN byte", 1, 0xFF));
            variants.add(new Variant("the TTL", 8, 0xFF));
            variants.add(new Variant("the IPv4 checksum", 10, 0xFF, 0xFF));
        }
        if (!roceV1) {
            variants.add(new Variant("the UDP checksum", headerLength - 2, 0xFF, 0xFF));
        }
        variants.add(new Variant("BTH byte 4", headerLength + 4, 0xFF));
        return variants;
    }
}
