package io.roce4j.analyzer.dissect;

import io.netty.util.NetUtil;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.Supplier;

/** One field of one frame, with the bytes that it stands for. */
public final class Node {
    private static final int NANOS_PER_SECOND = 1_000_000_000;
    private static final HexFormat MAC = HexFormat.ofDelimiter(":");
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
        return field.format() == Format.TEXT
                ? text.get()
                : appendValue(new StringBuilder()).toString();
    }

    StringBuilder appendValue(StringBuilder out) {
        return switch (field.format()) {
            case PROTOCOL -> out.append(field.name());
            case BYTES -> HexFormat.of().formatHex(out, frame, offset, offset + length);
            case MAC -> MAC.formatHex(out, frame, offset, offset + length);
            case IPV4 -> appendIpv4(out, offset);
            case IPV6 ->
                isMappedIpv4(frame, offset)
                        ? appendIpv4(out.append("::ffff:"), offset + IPV4_MAPPED.length)
                        : out.append(NetUtil.bytesToIpAddress(frame, offset, length));
            case DECIMAL, FLAG -> appendDecimal(out);
            case HEX -> appendHex(out);
            case DATE -> out.append(Dates.format(number));
            case SECONDS -> appendSeconds(number, out);
            case MILLISECONDS ->
                out.append(BigDecimal.valueOf(number, 6).stripTrailingZeros().toPlainString());
            case TEXT -> out.append(text.get());
        };
    }

    StringBuilder appendDecimal(StringBuilder out) {
        return number < 0 ? out.append(Long.toUnsignedString(number)) : out.append(number);
    }

    private StringBuilder appendIpv4(StringBuilder out, int at) {
        for (int i = 0; i < 3; i++) {
            out.append(frame[at + i] & 0xFF).append('.');
        }
        return out.append(frame[at + 3] & 0xFF);
    }

    private StringBuilder appendHex(StringBuilder out) {
        out.append('0').append('x');
        for (int shift = field.bits() - 4; shift >= 0; shift -= 4) {
            out.append(Character.forDigit((int) (number >>> shift) & 0xF, 16));
        }
        return out;
    }

    /** The fraction is written after a 1, which keeps its leading zeros and then gives way to the point. */
    static StringBuilder appendSeconds(long nanos, StringBuilder out) {
        int point = out.append(nanos < 0 ? "-" : "")
                .append(Math.abs(nanos / NANOS_PER_SECOND))
                .length();
        out.append(NANOS_PER_SECOND + (int) Math.abs(nanos % NANOS_PER_SECOND)).setCharAt(point, '.');
        return out;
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
}
