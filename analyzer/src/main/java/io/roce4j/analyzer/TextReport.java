package io.roce4j.analyzer;

import io.roce4j.analyzer.internal.report.Terminal;
import io.roce4j.analyzer.internal.report.TextLayout;
import java.io.PrintWriter;

/** Writes a report for a terminal: the verdict, then the connections, then the findings. */
public final class TextReport {
    private TextReport() {}

    /**
     * Writes and flushes.
     *
     * @param all false to keep to about one screen, and say what is left out
     */
    public static void write(Report report, PrintWriter out, boolean all, boolean colour) {
        new TextLayout(new Terminal(out, colour), report, all).write();
        out.flush();
    }

    /** Writes one finding, as when it occurs during a live analysis, and flushes. */
    public static void write(Finding finding, PrintWriter out, boolean colour) {
        TextLayout.writeFinding(new Terminal(out, colour), finding);
        out.flush();
    }
}
