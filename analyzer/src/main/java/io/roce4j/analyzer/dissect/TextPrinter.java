package io.roce4j.analyzer.dissect;

import java.io.IOException;
import java.io.Writer;
import java.util.HexFormat;
import java.util.Set;
import java.util.regex.Pattern;

/** A line a frame, and on request its field tree and its bytes. */
record TextPrinter(Writer out, Set<Detail> details) implements Printer {
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final String RED = "\u001b[31m";
    private static final String YELLOW = "\u001b[33m";
    private static final String BOLD = "\u001b[1m";
    private static final String PLAIN = "\u001b[0m";
    private static final int ROW_BYTES = 16;

    static String printable(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }

    @Override
    public void print(Dissection frame) throws IOException {
        boolean tree = details.contains(Detail.TREE);
        boolean hex = details.contains(Detail.BYTES);
        printLine(frame);
        if (tree) {
            for (Node node : frame.tree()) {
                out.write(
                        node.isHeading()
                                ? "  " + painted(BOLD, node.label())
                                : "      " + node.label() + ": " + printable(node.display()));
                out.write('\n');
            }
        }
        if (hex) {
            printBytes(frame.frame);
        }
        if (tree || hex) {
            out.write('\n');
        }
    }

    private void printLine(Dissection frame) throws IOException {
        Summary summary = new Summary(frame);
        StringBuilder line = new StringBuilder(160)
                .append(aligned(Long.toString(frame.number()), 5))
                .append(aligned(summary.value(Dissector.RELATIVE_TIME), 13))
                .append("  ")
                .append(summary.source())
                .append(" -> ")
                .append(summary.destination())
                .append("  ")
                .append(summary.isTrouble() ? painted(RED, summary.describe()) : summary.describe());
        if (details.contains(Detail.GOOD_ICRC)
                && summary.value(TransportFields.ICRC_STATUS).equals("good")) {
            line.append(" [ICRC good]");
        }
        for (FrameNotes.Note note : frame.notes().findings()) {
            String detail = details.contains(Detail.TREE) ? "" : ": " + printable(note.message());
            line.append(' ').append(painted(YELLOW, "[" + note.rule() + detail + "]"));
        }
        out.append(line.append('\n'));
    }

    private static String aligned(String text, int width) {
        return " ".repeat(Math.max(1, width - text.length())) + text;
    }

    private String painted(String style, String text) {
        return details.contains(Detail.COLOUR) ? style + text + PLAIN : text;
    }

    /** The layout of {@code tshark -x}, which text2pcap and {@link HexReader} read back. */
    private void printBytes(byte[] bytes) throws IOException {
        for (int at = 0; at < bytes.length; at += ROW_BYTES) {
            int end = Math.min(at + ROW_BYTES, bytes.length);
            String row = HexFormat.ofDelimiter(" ").formatHex(bytes, at, end);
            out.write("%04x  %-47s   %s\n".formatted(at, row, HexLine.asAscii(bytes, at, end)));
        }
    }
}
