package io.roce4j.cli;

import com.fasterxml.jackson.databind.ObjectWriter;
import io.roce4j.analyzer.Counts;
import io.roce4j.analyzer.FindingChange;
import io.roce4j.analyzer.Watcher;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;

/** Prints each change of a finding as one line of JSON. */
final class JsonLines implements Watcher {
    private final ObjectWriter json = Json.writer();
    private final PrintWriter out;
    private final Runnable whenUnread;

    JsonLines(PrintWriter out, Runnable whenUnread) {
        this.out = out;
        this.whenUnread = whenUnread;
    }

    void print(Object value) {
        try {
            out.write(json.writeValueAsString(value) + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void onChange(FindingChange change) {
        print(change);
    }

    @Override
    public void onReviewed(Counts counts) {
        if (StandardOutput.hasFailed(out)) {
            whenUnread.run();
        }
    }
}
