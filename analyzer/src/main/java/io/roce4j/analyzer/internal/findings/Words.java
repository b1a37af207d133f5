package io.roce4j.analyzer.internal.findings;

import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Numbers as a report words them. */
public final class Words {
    private static final MathContext THREE_DIGITS = new MathContext(3);

    /** Compiled when it is first needed. */
    private static final class Host {
        static final Pattern PATTERN = Pattern.compile(
                "LID \\d+|((\\d+\\.){3}\\d+|[\\p{XDigit}:]*::[\\p{XDigit}:]*\\b|(\\w+:){7}\\w+)(%\\d+)?");
    }

    private Words() {}

    /** The addresses of the hosts that a sentence names. */
    public static Stream<String> hostsIn(String sentence) {
        return Host.PATTERN.matcher(sentence).results().map(MatchResult::group);
    }

    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    public static String duration(double nanos) {
        return nanos >= 1e9 ? rounded(nanos / 1e9) + " s" : scaled(nanos, " ns", " us", " ms");
    }

    public static String bytes(long bytes) {
        return scaled((double) bytes, " B", " kB", " MB", " GB", " TB");
    }

    public static String rate(long bitsPerSecond) {
        return scaled((double) bitsPerSecond, " b/s", " kb/s", " Mb/s", " Gb/s");
    }

    public static String percent(long part, long whole) {
        return new BigDecimal(whole == 0 ? 0 : 100.0 * part / whole, new MathContext(2))
                        .stripTrailingZeros()
                        .toPlainString()
                + "%";
    }

    public static String hex32(int value) {
        return "0x" + HexFormat.of().toHexDigits(value);
    }

    public static String mac(long value) {
        return HexFormat.ofDelimiter(":")
                .formatHex(ByteBuffer.allocate(Long.BYTES).putLong(value).array(), 2, Long.BYTES);
    }

    public static String address(long value) {
        return "0x" + Long.toHexString(value);
    }

    private static String scaled(double value, String... units) {
        int unit = 0;
        double shown = value;
        while (shown >= 999.5 && unit < units.length - 1) {
            shown /= 1000;
            unit++;
        }
        return rounded(shown) + units[unit];
    }

    public static String rounded(double value) {
        return new BigDecimal(value, THREE_DIGITS).stripTrailingZeros().toPlainString();
    }
}
