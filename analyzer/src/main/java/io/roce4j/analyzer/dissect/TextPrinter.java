package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.internal.report.Terminal;
import java.io.Writer;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** A line a frame, and on request its field tree and its bytes. */
final class TextPrinter extends FramePrinter {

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
        return Terminal.printable(text, ' ');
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
        alignRight(line.length(), line.append(frame.number()), 5);
        alignRight(line.length(), Node.appendSeconds(summary.nanosSinceStart(), line), 13);
        summary.appendEnds(line.append("  ")).append(' ');
        if (details.contains(Detail.COLOUR) && summary.isTrouble()) {
            line.append(' ').append(painted(RED, frame.summary()));
        } else {
            summary.appendWords(line);
        }
        if (details.contains(Detail.GOOD_ICRC) && summary.hasGoodIcrc()) {
            line.append(" [ICRC good]");
        }
        for (FrameNotes.Note note : frame.notes().findings()) {
            String detail = details.contains(Detail.TREE) ? "" : ": " + printable(note.message());
            line.append(' ').append(painted(YELLOW, "[" + note.rule() + detail + "]"));
        }
        line.append('\n');
    }

    /** Pads what the line has from an index on, with at least one space. */
    private static void alignRight(int start, StringBuilder line, int width) {
        line.insert(start, " ".repeat(Math.max(1, width - (line.length() - start))));
    }

    private String painted(String style, String text) {
        return details.contains(Detail.COLOUR) ? style + text + PLAIN : text;
    }

    /** The layout of {@code tshark -x}, which text2pcap and {@link HexReader} read back. */
    private static void printBytes(byte[] bytes, StringBuilder text) {
        for (int at = 0; at < bytes.length; at += ROW_BYTES) {
            int end = Math.min(at + ROW_BYTES, bytes.length);
            String row = HexFormat.ofDelimiter(" ").formatHex(bytes, at, end);
            text.append(at > 0xFFFF ? Integer.toHexString(at) : HexFormat.of().toHexDigits((short) at))
                    .append("  ")
                    .append(row)
                    .append(" ".repeat(3 * ROW_BYTES + 2 - row.length()))
                    .append(HexLine.asAscii(bytes, at, end))
                    .append('\n');
        }
    }
}
