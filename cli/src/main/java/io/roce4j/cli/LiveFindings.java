package io.roce4j.cli;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.TextReport;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Prints each finding when it first occurs. It waits for a lull in the input, or three seconds, so that a finished
 * capture piped in gives just the report.
 */
final class LiveFindings implements AnalysisListener {
    private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final PrintWriter out;
    private final boolean colour;
    private final List<Finding> waiting = new ArrayList<>();
    private long waitingSince;
    private boolean printed;

    LiveFindings(PrintWriter out, boolean colour) {
        this.out = out;
        this.colour = colour;
    }

    @Override
    public void onFinding(Finding finding) {
        if (finding.count() == 1) {
            waitingSince = waiting.isEmpty() ? System.nanoTime() : waitingSince;
            waiting.add(finding);
        }
    }

    @Override
    public void onFrame(long number, FrameView.Content content, Frame frame) {
        if (!waiting.isEmpty() && System.nanoTime() - waitingSince > LONGEST_WAIT_NANOS) {
            flush();
        }
    }

    void flush() {
        for (Finding finding : waiting) {
            TextReport.write(finding, out, colour);
            printed = true;
        }
        waiting.clear();
        out.flush();
    }

    /** Sets what was printed apart from the report. */
    void end() {
        if (printed) {
            out.println();
        }
    }
}
