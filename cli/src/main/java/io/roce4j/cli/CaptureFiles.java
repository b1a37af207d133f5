package io.roce4j.cli;

import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The files that analyze and dissect read. "-" is stdin. */
final class CaptureFiles {
    private CaptureFiles() {}

    interface SourceConsumer {
        void accept(FrameSource source) throws IOException;
    }

    static boolean isStdin(Path file) {
        return file.toString().equals("-");
    }

    /** True for what can be read only once, and may be slow to come. */
    static boolean isStream(Path file) {
        return isStdin(file) || (Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file));
    }

    static String name(Path file) {
        return isStdin(file) ? "stdin" : file.toString();
    }

    /** Refuses what cannot be read, without opening it: that could wait for a pipe's writer. */
    static void check(Path file) throws IOException {
        if (isStdin(file)) {
            return;
        }
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a directory; name the capture files in it");
        }
        file.getFileSystem().provider().checkAccess(file, AccessMode.READ);
    }

    static InputStream open(Path file) throws IOException {
        return isStdin(file) ? System.in : Files.newInputStream(file);
    }

    static void read(Path file, String activity, PrintWriter err, SourceConsumer consumer) throws IOException {
        read(file, name(file), activity, err, consumer);
    }

    /** Reads a capture, and with an activity shows progress if stderr is a terminal. */
    static void read(Path file, String name, @Nullable String activity, PrintWriter err, SourceConsumer consumer)
            throws IOException {
        boolean show = !isStream(file) && Terminal.isTerminal(Terminal.STDERR);
        // A reader that opens the file itself saves a copy of every byte.
        boolean byPath = Files.isRegularFile(file) && !isStdin(file) && name.equals(file.toString());
        try (CaptureReader reader = byPath ? CaptureReader.open(file) : CaptureReader.open(open(file), name);
                Progress progress =
                        show && activity != null ? new Progress(err, activity, reader, Files.size(file)) : null) {
            consumer.accept(reader);
        }
    }
}
