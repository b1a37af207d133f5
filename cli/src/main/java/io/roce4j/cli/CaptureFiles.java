package io.roce4j.cli;

import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files that analyze and dissect read and write. "-" is stdin. */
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

    static InputStream open(Path file) throws IOException {
        if (!isStdin(file) && Files.isDirectory(file)) {
            throw new IOException(file + " is a directory; name the capture files in it");
        }
        return isStdin(file) ? System.in : Files.newInputStream(file);
    }

    static void read(Path file, String activity, PrintWriter err, SourceConsumer consumer) throws IOException {
        read(file, name(file), activity, err, consumer);
    }

    /** Reads a capture, and with an activity shows progress if stderr is a terminal. */
    static void read(Path file, String name, @Nullable String activity, PrintWriter err, SourceConsumer consumer)
            throws IOException {
        boolean show = !isStream(file) && Terminal.isTerminal(Terminal.STDERR);
        try (CaptureReader reader = CaptureReader.open(open(file), name);
                Progress progress =
                        show && activity != null ? new Progress(err, activity, reader, Files.size(file)) : null) {
            consumer.accept(reader);
        }
    }

    /** Refuses, before any long work, an output that cannot be written or would destroy an input. */
    static void checkOutput(@Nullable Path output, List<Path> inputs) throws IOException {
        if (output == null) {
            return;
        }
        if (isStdin(output) || Files.isDirectory(output)) {
            throw new IOException("cannot write to " + output + ": name a file");
        }
        Path directory = output.toAbsolutePath().getParent();
        if (directory != null && !Files.isDirectory(directory)) {
            throw new NoSuchFileException(directory.toString());
        }
        for (Path input : inputs) {
            Path actual = isStdin(input) ? Path.of("/dev/stdin") : input;
            if (Files.isRegularFile(output) && Files.exists(actual) && Files.isSameFile(output, actual)) {
                throw new IOException(output + " is being read, and writing to it would destroy it");
            }
        }
    }
}
