package io.roce4j.analyzer.dissect;

import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads frames from hex text, as simulators, logs, xxd, hexdump -C, tcpdump -xx and Wireshark print them. A frame starts
 * with its Ethernet header, with or without preamble, or with its IP header or GRH.
 */
public final class HexReader {
    private static final int MAX_BYTES = 64 << 20;

    /** Byte-order marks, and the colour codes of a log. */
    private static final Pattern INVISIBLE = Pattern.compile("\\uFEFF|\\e\\[[0-9;]*m");

    private final HexFrames frames = new HexFrames();
    private HexLine previous = HexLine.NO_DATA;
    private boolean inDerivedData;

    private HexReader() {}

    /**
     * Reads all of a UTF-8 text. The frames have no times.
     *
     * @param name what to call the text in messages
     * @throws IOException naming the line, if it holds a slip or no frame at all
     */
    public static List<StoredFrame> read(InputStream input, String name) throws IOException {
        byte[] bytes = input.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new IOException(name + " is longer than the limit of 64 MiB for hex text; convert it with text2pcap");
        }
        String text = INVISIBLE
                .matcher(new String(bytes, StandardCharsets.UTF_8))
                .replaceAll("")
                .replace('\u00a0', ' ');
        if (text.indexOf(0) >= 0) {
            throw new IOException(name + " is not UTF-8 text: save it as that, or leave out --hex if it is a capture");
        }
        HexReader reader = new HexReader();
        try {
            List<String> lines = text.lines().toList();
            for (int i = 0; i < lines.size(); i++) {
                reader.readLine(i + 1, lines.get(i).strip());
            }
            reader.frames.endRun();
        } catch (IllegalArgumentException e) {
            throw new IOException(name + ", " + e.getMessage(), e);
        }
        if (reader.frames.found().isEmpty()) {
            throw new IOException(name + " holds no bytes in hex");
        }
        return reader.frames.found();
    }

    private void readLine(int number, String text) {
        // After a frame, tshark -x dumps any message that the frame completes.
        inDerivedData = inDerivedData
                ? !text.isEmpty()
                : previous.offset() != HexLine.NO_OFFSET && text.startsWith("Reassembled ");
        if (inDerivedData) {
            return;
        }
        if (text.equals("*")) {
            throw new IllegalArgumentException("line " + number + ": '*' stands for lines left out; dump with -v");
        }
        // The lengths in the headers find a frame's end, so a blank line need not, and may stand inside a frame.
        if (text.isEmpty() || isClosingOffset(text, frames.pendingBytes())) {
            return;
        }
        HexLine line;
        try {
            line = HexLine.parse(text, previous);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("line " + number + ": " + e.getMessage(), e);
        }
        if (line.offset() == 0) {
            frames.endRun();
        } else if (line.offset() != HexLine.NO_OFFSET && line.offset() != frames.pendingBytes()) {
            throw new IllegalArgumentException("line %d: the offset is 0x%x, but 0x%x bytes of the frame came before it"
                    .formatted(number, line.offset(), frames.pendingBytes()));
        }
        if (line.bytes().length > 0) {
            frames.add(number, line.bytes());
            previous = line;
        }
    }

    /** hexdump and od end with a line that holds the total length. */
    private static boolean isClosingOffset(String text, int length) {
        return length > 0 && text.matches("\\p{XDigit}{6,8}") && HexFormat.fromHexDigitsToLong(text) == length;
    }
}
