package io.roce4j.analyzer.dissect;

import io.netty.util.NetUtil;
import io.roce4j.analyzer.dissect.FilterTokens.Token;
import io.roce4j.analyzer.internal.scope.Times;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * One side of a comparison. Values of every format are turned into bytes whose unsigned order is the values' order.
 *
 * @param field gives the format, and the name for messages
 * @param values each occurrence in a frame
 * @param prefixBits how many leading bits count, for a subnet; else {@link #ALL_BITS}
 */
record Operand(Field field, Function<Dissection, List<byte[]>> values, int prefixBits) {
    static final int ALL_BITS = Integer.MAX_VALUE;
    private static final int MAC_BYTES = 6;

    static Operand of(Field field) {
        return new Operand(field, frame -> keysOf(frame.find(field.name())), ALL_BITS);
    }

    private static List<byte[]> keysOf(List<Node> nodes) {
        List<byte[]> keys = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            Format format = node.field.format();
            keys.add(
                    format.isNumber()
                            ? key(format, node.number)
                            : format.isBytes() ? node.bytes() : node.value().getBytes(StandardCharsets.UTF_8));
        }
        return keys;
    }

    private static byte[] key(Format format, long number) {
        return ByteBuffer.allocate(Long.BYTES)
                .putLong(format.isTime() ? number ^ Long.MIN_VALUE : number)
                .array();
    }

    /** Takes {@code length} bytes, or all the rest if that is negative, from an offset that counts back if negative. */
    Operand slice(int offset, int length) {
        UnaryOperator<List<byte[]>> cut = all -> {
            List<byte[]> slices = new ArrayList<>();
            for (byte[] bytes : all) {
                int from = offset < 0 ? bytes.length + offset : offset;
                int to = length < 0 ? bytes.length : from + length;
                if (from >= 0 && from < to && to <= bytes.length) {
                    slices.add(Arrays.copyOfRange(bytes, from, to));
                }
            }
            return slices;
        };
        return new Operand(Field.bytes("a slice of " + field.name(), ""), values.andThen(cut), ALL_BITS);
    }

    Operand masked(byte[] mask) {
        UnaryOperator<byte[]> and = bytes -> {
            byte[] result = Arrays.copyOf(bytes, Math.min(bytes.length, mask.length));
            for (int i = 0; i < result.length; i++) {
                result[i] &= mask[i];
            }
            return result;
        };
        return new Operand(field, values.andThen(all -> all.stream().map(and).toList()), ALL_BITS);
    }

    /** Compares one of its values with another by their leading bits. As in tshark, fewer bytes are less, but not in text. */
    int compare(byte[] left, byte[] right, int bits) {
        if (left.length != right.length && field.format() != Format.TEXT) {
            return Integer.compare(left.length, right.length);
        }
        if (bits == ALL_BITS) {
            return Arrays.compareUnsigned(left, right);
        }
        int ignored = left.length * Byte.SIZE - bits;
        return new BigInteger(1, left).shiftRight(ignored).compareTo(new BigInteger(1, right).shiftRight(ignored));
    }

    /** Returns a constant of this operand's format, or throws IllegalArgumentException to say what it must look like. */
    Operand constant(Token token) {
        String text = token.unquoted();
        int slash = text.indexOf('/');
        boolean subnet = slash >= 0 && (field.format() == Format.IPV4 || field.format() == Format.IPV6);
        byte[] key = subnet ? address(text.substring(0, slash)) : parse(token);
        if (field.format() == Format.MAC && key.length != MAC_BYTES) {
            throw needs("six bytes; compare fewer with a slice such as [0:3]");
        }
        List<byte[]> only = List.of(key);
        return new Operand(field, frame -> only, subnet ? prefix(text.substring(slash + 1), key.length) : ALL_BITS);
    }

    private int prefix(String digits, int addressBytes) {
        if (!digits.matches("\\d{1,3}") || Integer.parseInt(digits) > addressBytes * Byte.SIZE) {
            throw needs("a prefix length from 0 to " + addressBytes * Byte.SIZE);
        }
        return Integer.parseInt(digits);
    }

    byte[] parse(Token token) {
        String text = token.unquoted();
        if (token.isCharacter()) {
            byte[] character = token.literal();
            if (character.length != 1) {
                throw needs("one character between ' and '");
            }
            text = "0x" + HexFormat.of().formatHex(character);
        }
        return switch (field.format()) {
            case TEXT -> token.literal();
            case IPV4, IPV6 -> address(text);
            case MAC -> bytes(text);
            case BYTES, PROTOCOL -> token.isString() ? token.literal() : bytes(text);
            case DECIMAL, HEX -> key(field.format(), integer(text));
            case FLAG ->
                key(
                        Format.FLAG,
                        text.equalsIgnoreCase("true") || (!text.equalsIgnoreCase("false") && integer(text) != 0)
                                ? 1
                                : 0);
            case DATE ->
                key(
                        Format.DATE,
                        Times.parseDate(text).orElseThrow(() -> needs("a time such as \"2023-11-14 22:13:20.7\"")));
            case SECONDS -> key(Format.SECONDS, nanos(text, 9, "seconds with at most nine decimals"));
            case MILLISECONDS -> key(Format.MILLISECONDS, nanos(text, 6, "milliseconds"));
        };
    }

    private byte[] address(String text) {
        boolean ipv4 = field.format() == Format.IPV4;
        // A leading 0 is octal to some programs.
        if (ipv4
                ? !NetUtil.isValidIpV4Address(text) || text.matches(".*\\b0\\d.*")
                : !NetUtil.isValidIpV6Address(text)) {
            throw needs(ipv4 ? "an IPv4 address" : "an IPv6 address");
        }
        return NetUtil.createByteArrayFromIpAddressString(text);
    }

    private byte[] bytes(String text) {
        String digits = text.matches("(0x)?\\p{XDigit}")
                ? "0" + text.charAt(text.length() - 1)
                : text.replaceAll("^0x|[:.-]", "");
        if (digits.isEmpty() || digits.length() % 2 != 0 || !digits.matches("\\p{XDigit}*+")) {
            throw needs("bytes in hex, such as 00:c0:ff:ee");
        }
        return HexFormat.of().parseHex(digits);
    }

    /** As in C and Wireshark, a leading 0 means octal. */
    private long integer(String text) {
        String lower = text.toLowerCase(Locale.ROOT).replaceFirst("^\\+", "");
        if (!lower.matches("0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*")) {
            throw needs("a whole number that is not negative");
        }
        int radix = lower.startsWith("0x") ? 16 : lower.startsWith("0b") ? 2 : lower.startsWith("0") ? 8 : 10;
        BigInteger value = new BigInteger(radix == 16 || radix == 2 ? lower.substring(2) : lower, radix);
        if (value.bitLength() > field.bits()) {
            throw needs("a number of at most " + field.bits() + " bits");
        }
        return value.longValue();
    }

    private long nanos(String text, int decimals, String unit) {
        if (!text.matches("[-+]?(\\d{1,10}(\\.\\d{0,9})?|\\.\\d{1,9})"
                        + (field.format() == Format.MILLISECONDS ? "([eE][-+]?\\d)?" : ""))
                || new BigDecimal(text).movePointRight(decimals).toBigInteger().bitLength() >= Long.SIZE) {
            throw needs(unit);
        }
        return new BigDecimal(text).movePointRight(decimals).longValue();
    }

    private IllegalArgumentException needs(String what) {
        return new IllegalArgumentException(field.name() + " takes " + what);
    }
}
