package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.dissect.HexFrames.Line;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Reads frames from text, as simulators, cocotb, logs, xxd, hexdump -C, tcpdump -xx and Wireshark print them. A frame
 * starts with its Ethernet header, with or without preamble, or with its IP header or GRH.
 */
public final class HexReader {
    private static final int MAX_BYTES = 64 << 20;

    /** Byte-order marks, and the colour codes of a log. */
    private static final Pattern INVISIBLE = Pattern.compile("\\uFEFF|\\e\\[[0-9;]*m");

    /** After a frame, tshark -x dumps whatever it has reassembled or unpacked, under such a heading. */
    private static final Pattern DERIVED_DATA = Pattern.compile("(?!Frame |Packet ).* \\(\\d+ bytes?\\):");

    /** tcpdump -vv dumps the options of some protocols, indented further than a frame. */
    private static final Pattern OPTION_DUMP = Pattern.compile("\\t\\h+0x\\p{XDigit}{4}:");

    private static final Pattern FIELD_TREE = Pattern.compile("Frame \\d+: (?:Packet, )?\\d+ bytes on wire");
    private static final Pattern FIRST_ROW = Pattern.compile("0000\\h+\\p{XDigit}{2}\\h\\p{XDigit}{2}\\h");
    private static final int ETHERNET_HEADER_BYTES = 14;

    private final HexFrames frames = new HexFrames();

    /** By stream, the words of a frame whose tlast is still to come. */
    private final Map<String, OpenFrame> openFrames = new LinkedHashMap<>();

    private HexLine previous = HexLine.NO_DATA;
    private long nanos;
    private boolean inDerivedData;

    /** The line at which tshark's field tree of the current frame began, or 0 outside one. */
    private int treeLine;

    private record OpenFrame(Line start, ByteArrayOutputStream bytes) {}

    private HexReader() {}

    /** Reads all of a text as {@link #read} does, for an analyzer. The stream is left open. */
    public static FrameSource open(InputStream input, String name) throws IOException {
        return new StoredFrames(read(input, name));
    }

    /**
     * Reads all of a UTF-8 text. A frame has the time that the log had reached at its first line, or 0.
     *
     * @param name what to call the text in messages
     * @throws IOException naming the line, if it holds a slip or no frame at all
     */
    public static List<StoredFrame> read(InputStream input, String name) throws IOException {
        return read(input, name, warning -> {});
    }

    /** The same, with a sentence for {@code onCut} if the text ends inside a line, which is then left out. */
    public static List<StoredFrame> read(InputStream input, String name, Consumer<String> onCut) throws IOException {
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
        List<StoredFrame> found;
        try {
            found = readUpToCut(text, warning -> onCut.accept(name + ", " + warning));
        } catch (IllegalArgumentException e) {
            throw new IOException(name + ", " + e.getMessage(), e);
        }
        if (found.isEmpty()) {
            throw new IOException(name + " holds no bytes in hex");
        }
        return found;
    }

    /** A last line that is short, unended and makes no sense was cut. */
    private static List<StoredFrame> readUpToCut(String text, Consumer<String> onCut) {
        List<String> lines = text.lines().toList();
        try {
            return new HexReader().read(lines);
        } catch (IllegalArgumentException e) {
            int last = lines.size() - 1;
            boolean cut = !text.endsWith("\n")
                    && lines.stream()
                            .anyMatch(line -> line.length() > lines.get(last).length());
            List<StoredFrame> before = cut ? new HexReader().read(lines.subList(0, last)) : List.of();
            if (before.isEmpty()) {
                throw e;
            }
            onCut.accept("line " + lines.size() + ": the text is cut short here, so only what comes before is read");
            return before;
        }
    }

    private List<StoredFrame> read(List<String> lines) {
        for (int i = 0; i < lines.size(); i++) {
            String text = lines.get(i).strip();
            // tcpdump -vv dumps a message that it does not know, and then the whole frame.
            if (i > 0
                    && lines.get(i).startsWith("\t0x0000:")
                    && lines.get(i - 1).startsWith("\t0x")) {
                frames.dropUnlessRecognised();
            }
            nanos = LogTime.nanos(text, nanos);
            if (!isTsharksCommentary(i + 1, text)
                    && !text.isEmpty()
                    && !OPTION_DUMP.matcher(lines.get(i)).lookingAt()) {
                readLine(new Line(i + 1, nanos), text);
            }
        }
        requireNoOpenTree();
        // A simulation may end in the middle of a frame, which then shows as cut short.
        openFrames.values().forEach(open -> frames.addFrame(open.start, open.bytes.toByteArray()));
        return frames.finish();
    }

    private boolean isTsharksCommentary(int number, String text) {
        if (FIELD_TREE.matcher(text).lookingAt()) {
            requireNoOpenTree();
            treeLine = number;
        } else if (FIRST_ROW.matcher(text).lookingAt()) {
            treeLine = 0;
        }
        inDerivedData = inDerivedData
                ? !text.isEmpty()
                : treeLine == 0
                        && previous.offset() != HexLine.NO_OFFSET
                        && DERIVED_DATA.matcher(text).matches();
        return inDerivedData || treeLine != 0;
    }

    private void requireNoOpenTree() {
        if (treeLine != 0) {
            throw new IllegalArgumentException("line " + treeLine + ": this frame's bytes are missing; give tshark -x");
        }
    }

    private void readLine(Line line, String text) {
        if (isClosingOffset(text, frames.pendingBytes())) {
            return;
        }
        if (HexLine.isDumpRow(text, previous)) {
            addHex(line, parse(line, () -> HexLine.parse(text, previous)));
            return;
        }
        List<byte[]> literals = parse(line, () -> PythonBytes.in(text));
        if (!literals.isEmpty()) {
            literals.forEach(bytes -> addLiteral(line, text, bytes));
            return;
        }
        parse(line, () -> Optional.ofNullable(BusWord.parse(text)))
                .ifPresentOrElse(
                        word -> addWord(line, word),
                        () -> addHex(line, parse(line, () -> HexLine.parse(text, previous))));
    }

    private static <T> T parse(Line line, Supplier<T> parser) {
        try {
            return parser.get();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("line " + line.number() + ": " + e.getMessage(), e);
        }
    }

    /** A literal by itself may be a piece of a frame. In a log it is a frame, or too short to be one. */
    private void addLiteral(Line line, String text, byte[] bytes) {
        if (text.startsWith("b'") || text.startsWith("b\"") || text.contains("= b")) {
            frames.add(line, bytes);
        } else if (bytes.length >= ETHERNET_HEADER_BYTES) {
            frames.addFrame(line, bytes);
        }
    }

    private void addWord(Line line, BusWord word) {
        if (word.bytes().length > 0 || word.last()) {
            OpenFrame open = openFrames.computeIfAbsent(
                    word.stream(), stream -> new OpenFrame(line, new ByteArrayOutputStream()));
            open.bytes.writeBytes(word.bytes());
            if (word.last()) {
                openFrames.remove(word.stream());
                frames.addFrame(open.start, open.bytes.toByteArray());
            }
        }
    }

    private void addHex(Line line, HexLine hex) {
        if (hex.offset() == 0) {
            frames.startFrame();
        } else if (hex.offset() != HexLine.NO_OFFSET && hex.offset() != frames.pendingBytes()) {
            throw new IllegalArgumentException("line %d: the offset is 0x%x, but 0x%x bytes of the frame came before it"
                    .formatted(line.number(), hex.offset(), frames.pendingBytes()));
        }
        if (hex.bytes().length > 0) {
            frames.add(line, hex.bytes());
            previous = hex;
        }
    }

    /** hexdump and od end with a line that holds the total length. */
    private static boolean isClosingOffset(String text, int length) {
        return length > 0 && text.matches("\\p{XDigit}{6,8}") && HexFormat.fromHexDigitsToLong(text) == length;
    }
}
