package io.roce4j.codec.capture;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;

/** Says what a file that is no capture seems to be. */
final class ForeignFiles {
    /** Enough of a file to see the mark of a tar archive. */
    static final int SAMPLE_BYTES = 512;

    private static final String CONVERT = "; convert it with editcap -F pcapng";
    private static final List<Mark> MARKS = List.of(
            new Mark(0, "504b0304", "a zip archive; unpack it first"),
            new Mark(257, "7573746172", "a tar archive; unpack it first"),
            new Mark(0, "377abcaf271c", "a 7-Zip archive; unpack it first"),
            new Mark(0, "fd377a585a00", "compressed with xz; pipe it in from xz -dc"),
            new Mark(0, "425a68", "compressed with bzip2; pipe it in from bzip2 -dc"),
            new Mark(0, "04224d18", "compressed with lz4; pipe it in from lz4 -dc"),
            new Mark(0, "502a4d18", "compressed with pzstd; pipe it in from zstd -dc"),
            new Mark(0, "1f8b", "compressed twice; unpack it once first"),
            new Mark(0, "28b52ffd", "compressed twice; unpack it once first"),
            new Mark(0, "736e6f6f70000000", "a snoop capture" + CONVERT),
            new Mark(0, "474d4255", "a Network Monitor capture" + CONVERT),
            new Mark(0, "34cdb2a1", "a capture in the modified pcap format" + CONVERT),
            new Mark(0, "a1b2cd34", "a capture in the modified pcap format" + CONVERT),
            new Mark(0, "7f454c46", "a program (ELF)"),
            new Mark(0, "25504446", "a PDF document"),
            new Mark(0, "89504e47", "a PNG image"),
            new Mark(0, "fffe", "UTF-16 text, which is also what '>' in Windows PowerShell makes of a capture"),
            new Mark(0, "76657273696f6e2068747470733a2f2f6769742d6c6673", "a Git LFS pointer; run git lfs pull"));
    private static final Pattern CONTROL = Pattern.compile("[\\x00-\\x08\\x0e-\\x1a]");
    private static final Pattern HEX = Pattern.compile("(?:\\p{XDigit}{2}[ :]?){16}");

    private ForeignFiles() {}

    private record Mark(int offset, String hex, String description) {}

    static String describe(byte[] bytes, int length) {
        if (length == 0) {
            return "it is empty";
        }
        String hex = HexFormat.of().formatHex(bytes, 0, length);
        for (Mark mark : MARKS) {
            if (hex.startsWith(mark.hex, 2 * mark.offset)) {
                return "it seems to be " + mark.description;
            }
        }
        String text = new String(bytes, 0, length, StandardCharsets.ISO_8859_1);
        if (CONTROL.matcher(text).find()) {
            return "it is binary data that starts with "
                    + HexFormat.ofDelimiter(" ").formatHex(bytes, 0, Math.min(length, 8));
        }
        return HEX.matcher(text).find()
                ? "it seems to be text with bytes in hex, which roce analyze --hex and dissect --hex read"
                : "it seems to be text; tcpdump writes a capture only when given -w FILE, and a simulator's log needs --hex";
    }
}
