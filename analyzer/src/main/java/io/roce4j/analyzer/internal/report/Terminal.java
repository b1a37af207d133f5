package io.roce4j.analyzer.internal.report;

import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.findings.Words;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lines, wrapped paragraphs and tables on a terminal. Control characters in the text are shown as question marks. */
public final class Terminal {
    private static final int WIDTH = 100;

    private final PrintWriter out;
    private final boolean colour;

    public Terminal(PrintWriter out, boolean colour) {
        this.out = out;
        this.colour = colour;
    }

    void blankLine() {
        out.println();
    }

    /** A line whose first part has the colour of a severity; null is the colour of all being well. */
    void line(String coloured, @Nullable Severity severity, String rest) {
        out.println(paint(coloured, severity) + plain(rest));
    }

    void line(String text) {
        out.println(plain(text));
    }

    /** Says how many a list leaves out, if any. */
    void more(long count, String noun) {
        if (count > 0) {
            line("  ... and " + Words.count(count, "more " + noun) + " (--all shows them)");
        }
    }

    public void paragraph(String indent, String text) {
        wrap(text, WIDTH - indent.length()).forEach(line -> line(indent + line));
    }

    /** Pads each column to its widest cell; a row may have fewer cells, and its last is never padded. */
    public void table(String indent, List<List<String>> rows) {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<String> row : rows) {
            for (int i = 0; i < row.size() - 1; i++) {
                widths[i] = Math.max(widths[i], row.get(i).length());
            }
        }
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder(indent);
            for (int i = 0; i < row.size(); i++) {
                line.append(row.get(i))
                        .append(" ".repeat(Math.max(0, widths[i] - row.get(i).length()) + 2));
            }
            line(line.toString().stripTrailing());
        }
    }

    static List<String> wrap(String text) {
        return wrap(text, WIDTH);
    }

    private static List<String> wrap(String text, int width) {
        List<String> lines = new ArrayList<>();
        String rest = text;
        while (rest.length() > width && rest.lastIndexOf(' ', width) > 0) {
            int end = rest.lastIndexOf(' ', width);
            lines.add(rest.substring(0, end));
            rest = rest.substring(end + 1);
        }
        lines.add(rest);
        return lines;
    }

    private String paint(String text, @Nullable Severity severity) {
        if (!colour) {
            return plain(text);
        }
        String code = severity == null
                ? "32"
                : switch (severity) {
                    case VIOLATION -> "35";
                    case ERROR -> "31";
                    case WARNING -> "33";
                    case NOTE -> "36";
                };
        return "\u001b[1;" + code + "m" + plain(text) + "\u001b[0m";
    }

    private static String plain(String text) {
        return printable(text, '?');
    }

    /** Replaces the control characters. A pattern would take most of the time that a dissected line takes. */
    public static String printable(String text, char instead) {
        char[] characters = text.toCharArray();
        for (int i = 0; i < characters.length; i++) {
            characters[i] = Character.isISOControl(characters[i]) ? instead : characters[i];
        }
        return new String(characters);
    }
}
