package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Captures as lists of frames, which tests cut and rearrange. */
final class Captures {
    static final Path ROOT = Path.of(System.getProperty("roce4j.root"));
    static final Path SAMPLES = ROOT.resolve("samples/captures");

    private Captures() {}

    static StoredFrame frame(byte[] bytes, long time, int snapLength) {
        return cut(StoredFrame.of(LinkType.ETHERNET, time, Unpooled.wrappedBuffer(bytes)), snapLength, time);
    }

    static StoredFrame cut(StoredFrame frame, int snapLength, long time) {
        return new StoredFrame(
                frame.buffer(),
                frame.offset(),
                Math.min(snapLength, frame.capturedLength()),
                frame.originalLength(),
                time,
                frame.interfaceId(),
                frame.linkType());
    }

    static List<StoredFrame> load(Path file) throws IOException {
        List<StoredFrame> frames = new ArrayList<>();
        try (CaptureReader reader = CaptureReader.open(file)) {
            while (reader.next()) {
                frames.add(StoredFrame.copyOf(reader));
            }
        }
        return frames;
    }

    static List<Path> under(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory.toRealPath())) {
            List<Path> captures = files.filter(file -> file.toString().matches(".*\\.pcap(ng)?(\\.gz)?"))
                    .sorted()
                    .toList();
            assertThat(captures).isNotEmpty();
            return captures;
        }
    }

    static byte[] pcap(List<StoredFrame> frames) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        write(frames, CaptureWriter.pcap(bytes, frames.get(0).linkType()));
        return bytes.toByteArray();
    }

    private static void write(List<StoredFrame> frames, CaptureWriter writer) throws IOException {
        try (writer) {
            for (StoredFrame frame : frames) {
                writer.write(frame);
            }
        }
    }

    static CaptureReader reader(byte[] file) throws IOException {
        return CaptureReader.open(new ByteArrayInputStream(file), "test.pcap");
    }

    /** Analyzes frame by frame, and checks that a file, read in batches, gives the same report. */
    static Report analyze(List<StoredFrame> frames, AnalyzerOptions options) {
        try {
            Analyzer oneByOne = new Analyzer(options);
            frames.forEach(oneByOne::accept);
            Report report = oneByOne.finish();
            if (options.settings.listeners.isEmpty()) {
                ByteArrayOutputStream file = new ByteArrayOutputStream();
                write(frames, CaptureWriter.pcapng(file));
                Analyzer inBatches = new Analyzer(options);
                inBatches.read(reader(file.toByteArray()));
                assertThat(inBatches.finish()).isEqualTo(report);
            }
            return report;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Finding finding(Report report, Rule rule) {
        assertThat(rules(report)).containsOnlyOnce(rule);
        return report.findings().get(rules(report).indexOf(rule));
    }

    static List<Rule> rules(Report report) {
        return report.findings().stream().map(Finding::rule).toList();
    }

    static List<Finding> atLeast(Severity severity, Report report) {
        return report.findings().stream()
                .filter(finding -> finding.severity().isAtLeast(severity))
                .toList();
    }
}
