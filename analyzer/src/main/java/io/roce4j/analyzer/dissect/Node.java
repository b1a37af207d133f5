package io.roce4j.analyzer.dissect;

import io.netty.util.NetUtil;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.Supplier;

/** One field of one frame, with the bytes that it stands for. */
public final class Node {

    private static final int SHOWN_BYTES = 24;
    private static final byte[] IPV4_MAPPED = HexFormat.of().parseHex("00000000000000000000ffff");

    final Field field;
    final long number;
    private final byte[] frame;
    private final boolean heading;
    private final int offset;
    private final int length;
    private final Supplier<String> text;

    Node(Field field, byte[] frame, boolean heading, int offset, int length, long number) {
        this(field, frame, heading, offset, length, number, () -> "");
    }

    Node(Field field, byte[] frame, boolean heading, int offset, int length, long number, Supplier<String> text) {
        this.field = field;
        this.frame = frame;
        this.heading = heading;
        this.offset = offset;
        this.length = length;
        this.number = number;
        this.text = text;
    }

    /** Returns the name in filters, such as {@code infiniband.bth.psn}. */
    public String name() {
        return field.name();
    }

    /** Returns the name for people. */
    public String label() {
        return field.label();
    }

    /** Returns true for a header, to which the nodes up to the next heading belong. */
    public boolean isHeading() {
        return heading;
    }

    /** Returns where in the frame the field's bytes start. */
    public int offset() {
        return offset;
    }

    /** Returns how many bytes the field touches: 0 for one that is not on the wire. */
    public int length() {
        return length;
    }

    /** Returns the value as {@code tshark -T fields} prints it. */
    public String value() {
        return switch (field.format()) {
            case PROTOCOL -> field.name();
            case BYTES -> HexFormat.of().formatHex(frame, offset, offset + length);
            case MAC -> HexFormat.ofDelimiter(":").formatHex(frame, offset, offset + length);
            case IPV4, IPV6 -> address(bytes());
            case DECIMAL, FLAG -> Long.toUnsignedString(number);
            case HEX -> "0x" + HexFormat.of().toHexDigits(number, field.bits() / 4);
            case SECONDS -> BigDecimal.valueOf(number, 9).toPlainString();
            case TEXT -> text.get();
        };
    }

    /** Returns the value for people: long bytes are shortened, and a code has its meaning beside it. */
    public String display() {
        if (field.format() == Format.BYTES && length > SHOWN_BYTES) {
            return HexFormat.of().formatHex(frame, offset, offset + SHOWN_BYTES) + "... (" + length + " bytes)";
        }
        String meaning = field.meaning().apply(number);
        return meaning.isEmpty() ? value() : value() + " (" + meaning + ")";
    }

    byte[] bytes() {
        return Arrays.copyOfRange(frame, offset, offset + length);
    }

    static boolean isMappedIpv4(byte[] bytes, int at) {
        return Arrays.equals(bytes, at, at + IPV4_MAPPED.length, IPV4_MAPPED, 0, IPV4_MAPPED.length);
    }

    private static String address(byte[] bytes) {
        return bytes.length == 16 && isMappedIpv4(bytes, 0)
                ? "::ffff:" + NetUtil.bytesToIpAddress(bytes, IPV4_MAPPED.length, 4)
                : NetUtil.bytesToIpAddress(bytes);
    }
}
