package io.roce4j.cli;

import io.roce4j.analyzer.dissect.HexReader;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The files that analyze and dissect read. "-" is stdin. */
final class CaptureFiles {
    static final String DESCRIPTION =
            "pcap or pcapng, also in gzip or zstd. - is stdin. Several files are one capture, in order of time.";

    private CaptureFiles() {}

    interface SourceConsumer {
        void accept(CaptureReader source) throws IOException;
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

    /** A shell puts trace10 before trace2, and a ring of files starts anywhere. Pipes stay as they were named. */
    static List<Path> inOrderOfTime(List<Path> files) {
        if (files.size() < 2 || files.stream().anyMatch(CaptureFiles::isStream)) {
            return files;
        }
        Map<Path, Long> starts = new HashMap<>();
        files.forEach(file -> starts.computeIfAbsent(file, CaptureFiles::startOf));
        return files.stream().sorted(Comparator.comparing(starts::get)).toList();
    }

    private static long startOf(Path file) {
        try (CaptureReader reader = CaptureReader.open(file)) {
            return reader.next() ? reader.timestampNanos() : Long.MAX_VALUE;
        } catch (IOException e) {
            return Long.MAX_VALUE; // Reading it in earnest will say what is wrong.
        }
    }

    /** Writes the frames that text files hold as one capture. */
    static void convertHex(List<Path> texts, Path capture, PrintWriter err) throws IOException {
        try (CaptureWriter writer = CaptureWriter.pcapng(new OutputFile(capture))) {
            for (Path text : texts) {
                try (InputStream in = open(text)) {
                    for (StoredFrame frame : HexReader.read(in, name(text), cut -> err.println("roce: " + cut))) {
                        writer.write(frame);
                    }
                }
            }
        }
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
