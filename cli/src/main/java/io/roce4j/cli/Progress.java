package io.roce4j.cli;

import io.roce4j.codec.capture.FrameSource;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Timer;
import java.util.TimerTask;
import org.jspecify.annotations.Nullable;

/** One line on stderr that follows a long read, and is gone afterwards. */
final class Progress implements AutoCloseable {
    private static final long QUIET_MILLIS = 700;
    private static final long PERIOD_MILLIS = 200;
    private static final int BAR_WIDTH = 24;
    private static final String CLEAR_LINE = "\r\u001b[K";

    private final PrintWriter err;
    private final Timer timer = new Timer("progress", true);
    private boolean drawn;
    private boolean closed;

    Progress(PrintWriter err, String activity, FrameSource source, long totalBytes) {
        this.err = err;
        timer.schedule(
                new TimerTask() {
                    @Override
                    public void run() {
                        draw(activity, Math.min(source.bytesRead(), totalBytes), totalBytes);
                    }
                },
                QUIET_MILLIS,
                PERIOD_MILLIS);
    }

    /** Follows a source that reads several files. Returns null unless stderr is a terminal. */
    static @Nullable Progress over(List<Path> files, String activity, FrameSource source, PrintWriter err) {
        long bytes = files.stream().mapToLong(file -> file.toFile().length()).sum();
        return Terminal.isTerminal(Terminal.STDERR) ? new Progress(err, activity, source, bytes) : null;
    }

    private synchronized void draw(String activity, long done, long total) {
        if (!closed) {
            double share = (double) done / Math.max(total, 1);
            int filled = (int) (share * BAR_WIDTH);
            String bar = "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled);
            err.printf(
                    Locale.ROOT,
                    "%s%s [%s] %.0f%% of %,d MB",
                    CLEAR_LINE,
                    activity,
                    bar,
                    100 * share,
                    total / 1_000_000);
            err.flush();
            drawn = true;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        timer.cancel();
        if (drawn) {
            err.print(CLEAR_LINE);
            err.flush();
        }
    }
}
