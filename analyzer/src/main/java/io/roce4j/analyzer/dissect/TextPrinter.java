package io.roce4j.analyzer.dissect;

import java.io.Writer;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** A line a frame, and on request its field tree and its bytes. */
final class TextPrinter extends FramePrinter {
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final String RED = "\u001b[31m";
    private static final String YELLOW = "\u001b[33m";
    private static final String BOLD = "\u001b[1m";
    private static final String PLAIN = "\u001b[0m";
    private static final int ROW_BYTES = 16;

    private final Set<Detail> details;

    TextPrinter(Writer out, Set<Detail> details) {
        super(out);
        this.details = details;
    }

    static String printable(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }

    @Override
    List<Field> fields() {
        return details.contains(Detail.TREE) ? super.fields() : List.of(Dissector.SUMMARY);
    }

    @Override
    void render(Dissection frame, StringBuilder text) {
        boolean tree = details.contains(Detail.TREE);
        boolean hex = details.contains(Detail.BYTES);
        printLine(frame, text);
        if (tree) {
            for (Node node : frame.tree()) {
                text.append(
                        node.isHeading()
                                ? "  " + painted(BOLD, node.label())
                                : "      " + node.label() + ": " + printable(node.display()));
                text.append('\n');
            }
        }
        if (hex) {
            printBytes(frame.frame, text);
        }
        if (tree || hex) {
            text.append('\n');
        }
    }

    private void printLine(Dissection frame, StringBuilder line) {
        Summary summary = new Summary(frame);
        line.append(aligned(Long.toString(frame.number()), 5))
                .append(aligned(summary.value(Dissector.RELATIVE_TIME), 13))
                .append("  ")
                .append(summary.ends())
                .append("  ")
                .append(summary.isTrouble() ? painted(RED, summary.describe()) : summary.describe());
        if (details.contains(Detail.GOOD_ICRC)
                && summary.value(CrcFields.ICRC.status()).equals("good")) {
            line.append(" [ICRC good]");
        }
        for (FrameNotes.Note note : frame.notes().findings()) {
            String detail = details.contains(Detail.TREE) ? "" : ": " + printable(note.message());
            line.append(' ').append(painted(YELLOW, "[" + note.rule() + detail + "]"));
        }
        line.append('\n');
    }

    private static String aligned(String text, int width) {
        return " ".repeat(Math.max(1, width - text.length())) + text;
    }

    private String painted(String style, String text) {
        return details.contains(Detail.COLOUR) ? style + text + PLAIN : text;
    }

    /** The layout of {@code tshark -x}, which text2pcap and {@link HexReader} read back. */
    private static void printBytes(byte[] bytes, StringBuilder text) {
        for (int at = 0; at < bytes.length; at += ROW_BYTES) {
            int end = Math.min(at + ROW_BYTES, bytes.length);
            String row = HexFormat.ofDelimiter(" ").formatHex(bytes, at, end);
            text.append("%04x  %-47s   %s\n".formatted(at, row, HexLine.asAscii(bytes, at, end)));
        }
    }
}
