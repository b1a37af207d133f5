package io.roce4j.cli;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.FindingChange;
import io.roce4j.analyzer.TextReport;
import io.roce4j.analyzer.Watcher;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Prints each finding when it is raised or changes. It waits for a lull in the input, or three seconds, so that a finished
 * capture piped in gives just the report.
 */
final class LiveFindings implements Watcher {
    private static final long LONGEST_WAIT_SECONDS = 3;

    private final PrintWriter out;
    private final boolean colour;
    private final List<Finding> waiting = new ArrayList<>();

    private boolean printed;
    private boolean ended;

    LiveFindings(PrintWriter out, boolean colour) {
        this.out = out;
        this.colour = colour;
    }

    @Override
    public synchronized void onChange(FindingChange change) {
        if (ended || (change.event() != FindingChange.Event.RAISED && change.event() != FindingChange.Event.CHANGED)) {
            return;
        }
        if (waiting.isEmpty()) {
            CompletableFuture.delayedExecutor(LONGEST_WAIT_SECONDS, TimeUnit.SECONDS)
                    .execute(this::flush);
        }
        waiting.add(change.finding());
    }

    @Override
    public synchronized boolean isWatching() {
        return !ended;
    }

    synchronized void flush() {
        if (ended) {
            return;
        }
        for (Finding finding : waiting) {
            TextReport.write(finding, out, colour);
            printed = true;
        }
        waiting.clear();
        out.flush();
    }

    /** Sets what was printed apart from the report. */
    synchronized void end() {
        ended = true;
        if (printed) {
            out.println();
        }
    }
}
