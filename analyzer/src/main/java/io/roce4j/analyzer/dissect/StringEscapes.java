package io.roce4j.analyzer.dissect;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The escapes of C in a filter's quoted string, as Wireshark reads them. */
final class StringEscapes {
    private static final String LETTERS = "abfnrtv\\\"'";
    private static final String MEANINGS = "\007\b\f\n\r\t\013\\\"'";
    private static final Pattern ESCAPE =
            Pattern.compile("\\\\(?:x(?<hex>\\p{XDigit}{1,2})|(?<octal>[0-7]{1,3})|(?<letter>.))");

    private StringEscapes() {}

    /** Takes what stands between the quotes. Text becomes UTF-8, and each escape one byte. */
    static byte[] decode(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Matcher escape = ESCAPE.matcher(text);
        int done = 0;
        while (escape.find()) {
            bytes.writeBytes(text.substring(done, escape.start()).getBytes(StandardCharsets.UTF_8));
            bytes.write(valueOf(escape));
            done = escape.end();
        }
        bytes.writeBytes(text.substring(done).getBytes(StandardCharsets.UTF_8));
        return bytes.toByteArray();
    }

    private static int valueOf(Matcher escape) {
        String hex = escape.group("hex");
        String octal = escape.group("octal");
        String letter = escape.group("letter");
        if (hex != null) {
            return Integer.parseInt(hex, 16);
        }
        if (octal != null && Integer.parseInt(octal, 8) <= 0xFF) {
            return Integer.parseInt(octal, 8);
        }
        if (letter != null && LETTERS.contains(letter)) {
            return MEANINGS.charAt(LETTERS.indexOf(letter));
        }
        throw new IllegalArgumentException("a string takes escapes such as \\\\, \\n, \\x0a and \\012");
    }
}
