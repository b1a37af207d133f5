package io.roce4j.analyzer.dissect;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Bytes as Python prints them, and so as cocotb logs its frames. */
final class PythonBytes {
    private static final Pattern OPENING = Pattern.compile("(?<![\\w'])b['\"]");
    private static final Pattern KEEP = Pattern.compile("\\), tkeep=\\[([01, ]*+)]");
    private static final String ESCAPED = "nrt\\'\"";
    private static final String MEANT = "\n\r\t\\'\"";

    private PythonBytes() {}

    /** Returns each literal in a line, without the bytes that an AxiStreamFrame's tkeep leaves out. */
    static List<byte[]> in(String line) {
        List<byte[]> literals = new ArrayList<>();
        Matcher opening = OPENING.matcher(line);
        for (int at = 0; opening.find(at); ) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            at = read(line, opening.end(), bytes);
            Matcher keep = KEEP.matcher(line).region(at, line.length());
            literals.add(keep.lookingAt() ? kept(bytes.toByteArray(), keep.group(1)) : bytes.toByteArray());
        }
        return literals;
    }

    /** Returns the index after the closing quote. */
    private static int read(String line, int start, ByteArrayOutputStream bytes) {
        char quote = line.charAt(start - 1);
        int at = start;
        while (at < line.length() && line.charAt(at) != quote) {
            char next = at + 1 < line.length() ? line.charAt(at + 1) : ' ';
            if (line.charAt(at) != '\\' && line.charAt(at) <= '~') {
                bytes.write(line.charAt(at++));
            } else if (line.charAt(at) == '\\' && ESCAPED.indexOf(next) >= 0) {
                bytes.write(MEANT.charAt(ESCAPED.indexOf(next)));
                at += 2;
            } else if (line.startsWith("\\x", at) && isByte(line, at + 2)) {
                bytes.write(HexFormat.fromHexDigits(line, at + 2, at + 4));
                at += 4;
            } else {
                throw new IllegalArgumentException("column " + (at + 1) + " is not as Python prints bytes");
            }
        }
        if (at == line.length()) {
            throw new IllegalArgumentException("the bytes at column " + (start - 1) + " lack their closing quote");
        }
        return at + 1;
    }

    private static boolean isByte(String line, int at) {
        return at + 2 <= line.length()
                && HexFormat.isHexDigit(line.charAt(at))
                && HexFormat.isHexDigit(line.charAt(at + 1));
    }

    private static byte[] kept(byte[] bytes, String list) {
        String flags = list.replaceAll("[, ]", "");
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        for (int i = 0; i < bytes.length; i++) {
            if (i >= flags.length() || flags.charAt(i) == '1') {
                kept.write(bytes[i]);
            }
        }
        return kept.toByteArray();
    }
}
