package io.roce4j.cli;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads arguments. To the JDK an empty one, as from an unset shell variable, is this host or this directory. */
final class Converters {
    private Converters() {}

    static InetAddress address(String text) {
        try {
            return InetAddress.getByName(notEmpty(text, "the address"));
        } catch (UnknownHostException e) {
            throw new TypeConversionException("'" + text + "' is neither an IP address nor a known host");
        }
    }

    static Path path(String text) {
        try {
            return Path.of(notEmpty(text, "the file name"));
        } catch (InvalidPathException e) {
            throw new TypeConversionException(
                    "'" + text + "' is no file name in this locale; try again with LC_ALL=C.UTF-8");
        }
    }

    /** A TCP port to listen on, at loopback unless an address comes before it. */
    static final class Listening implements ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            Matcher parts = Pattern.compile("(?:(\\[.+]|[^:]+):)?(\\d{1,5})").matcher(text.strip());
            if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xFFFF) {
                throw new TypeConversionException(
                        "'" + text + "' is not [ADDRESS:]PORT, such as 9791, 0.0.0.0:9791 or [::1]:9791");
            }
            return new InetSocketAddress(
                    parts.group(1) == null ? InetAddress.getLoopbackAddress() : address(parts.group(1)),
                    Integer.parseInt(parts.group(2)));
        }
    }

    /** Decimal, or hexadecimal after 0x, up to 2^64 - 1. */
    static final class Unsigned implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            String digits = text.strip().toLowerCase(Locale.ROOT);
            try {
                return digits.startsWith("0x")
                        ? Long.parseUnsignedLong(digits.substring(2), 16)
                        : Long.parseUnsignedLong(digits);
            } catch (NumberFormatException e) {
                throw new TypeConversionException("'" + text + "' is not a number such as 4660 or 0x1234");
            }
        }
    }

    /** Decimal, where a leading zero does not mean octal, or hexadecimal after 0x or with a letter in it. */
    static int queuePair(String option, String text) {
        String digits = text.strip();
        if (!digits.matches("\\d{1,10}|(0[xX])?\\p{XDigit}{1,8}")) {
            throw new IllegalArgumentException(option + " takes a QP number such as 17 or 0x11, not '" + text + "'");
        }
        return bits(option, Long.parseLong(digits.replaceFirst("0[xX]", ""), digits.matches("\\d+") ? 10 : 16), 24);
    }

    static int bits(String option, long value, int width) {
        if (value >>> width != 0) {
            throw new IllegalArgumentException(
                    option + " 0x" + Long.toHexString(value) + " does not fit in " + width + " bits");
        }
        return (int) value;
    }

    private static String notEmpty(String text, String what) {
        if (text.isEmpty()) {
            throw new TypeConversionException(what + " is empty");
        }
        return text;
    }
}
