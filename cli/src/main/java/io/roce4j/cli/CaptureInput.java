package io.roce4j.cli;

import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.VantagePoints;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.FrameSource;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files of a command as one capture, whose frames have the numbers that analyze gives them. */
final class CaptureInput implements Closeable {
    interface FramesConsumer {
        void accept(FrameSource source) throws IOException;
    }

    private record Part(Path path, String name) {}

    private final PrintWriter err;
    private final List<Part> parts = new ArrayList<>();
    private final List<TemporaryFile> copies = new ArrayList<>();
    private @Nullable VantagePoints vantages;

    CaptureInput(PrintWriter err) {
        this.err = err;
    }

    /** Takes the files. To be read {@code twice}, what comes from a pipe is copied. */
    void open(List<Path> files, boolean hex, boolean twice, AnalyzerOptions options) throws IOException {
        if (files.stream().filter(CaptureFiles::isStdin).count() > 1) {
            throw new IOException("stdin (-) can be read only once");
        }
        for (Path file : files) {
            CaptureFiles.check(file);
        }
        if (hex) {
            parts.add(new Part(newCopy(), CaptureFiles.name(files.get(0))));
            CaptureFiles.convertHex(files, parts.get(0).path(), err);
            return;
        }
        List<Path> inOrder = CaptureFiles.inOrderOfTime(files);
        if (files.stream().noneMatch(CaptureFiles::isStream)) {
            vantages = VantagePoints.among(inOrder, options).orElse(null);
        }
        for (Path file : inOrder) {
            parts.add(new Part(twice && CaptureFiles.isStream(file) ? copyOf(file) : file, CaptureFiles.name(file)));
        }
    }

    private Path newCopy() throws IOException {
        TemporaryFile copy = TemporaryFile.create();
        copies.add(copy);
        return copy.path();
    }

    private Path copyOf(Path stream) throws IOException {
        Path copy = newCopy();
        try (InputStream in = CaptureFiles.open(stream);
                OutputStream out = new OutputFile(copy)) {
            in.transferTo(out);
        }
        return copy;
    }

    /** Gives each file in turn, or all of them merged if they hold the same packets. */
    void readEach(@Nullable String activity, FramesConsumer consumer) throws IOException {
        if (vantages != null) {
            try (FrameSource merged = vantages.merged()) {
                consumer.accept(merged);
            }
            return;
        }
        for (Part part : parts) {
            CaptureFiles.read(part.path(), part.name(), activity, err, consumer::accept);
        }
    }

    /** Gives all frames through one reader. */
    void readAsOne(@Nullable String activity, CaptureFiles.SourceConsumer consumer) throws IOException {
        if (parts.size() == 1) {
            CaptureFiles.read(parts.get(0).path(), parts.get(0).name(), activity, err, consumer);
            return;
        }
        VantagePoints points = vantages;
        List<JoinedCaptures.Opener> openers = points != null
                ? List.of(points::merged)
                : parts.stream()
                        .<JoinedCaptures.Opener>map(
                                part -> () -> CaptureReader.open(CaptureFiles.open(part.path()), part.name()))
                        .toList();
        InputStream joined =
                new JoinedCaptures(openers, damage -> err.println("warning capture-truncated: " + damage.getMessage()));
        try (CaptureReader reader = CaptureReader.open(joined, "the files")) {
            consumer.accept(reader);
        }
    }

    @Override
    public void close() throws IOException {
        for (TemporaryFile copy : copies) {
            copy.close();
        }
    }
}
