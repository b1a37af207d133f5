package io.roce4j.analyzer;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The captures that extracts are tested on, and the cutting. */
public final class Extracts {
    private Extracts() {}

    record Sample(String name, byte[] file, Supplier<AnalyzerOptions> options) {
        Report analyze(byte[] capture) throws IOException {
            return Extracts.analyze(capture, options.get());
        }

        @Override
        public String toString() {
            return name;
        }
    }

    public interface Chooser {
        Extract.Cut choose(Extract extract, Report report) throws IOException;
    }

    public record Result(byte[] file, Extract.Cut cut) {}

    /** The recordings, and the case of each rule. */
    static Stream<Sample> own() throws IOException {
        List<Sample> samples = files(Captures.SAMPLES);
        for (Rule rule : RulesTest.rules().toList()) {
            Wire wire = RulesTest.wire(rule, true);
            samples.add(new Sample(rule.id(), Captures.pcap(wire.frames()), () -> RulesTest.wire(rule, true).options));
        }
        return samples.stream();
    }

    static Stream<Sample> shared() throws IOException {
        // One has no RDMA packet, so it has no report to cut from.
        return files(Captures.ROOT.resolve("../shared")).stream()
                .filter(sample -> !sample.name().startsWith("nobody-answers-arp"));
    }

    private static List<Sample> files(Path directory) throws IOException {
        List<Sample> samples = new ArrayList<>();
        for (Path file : Captures.under(directory)) {
            boolean complete = file.getParent().endsWith("complete");
            samples.add(new Sample(
                    file.getFileName().toString(),
                    Files.readAllBytes(file),
                    () -> new AnalyzerOptions().complete(complete)));
        }
        return samples;
    }

    /** Each link layer and tunnel, and each place in which an address may hide, by name. */
    static Map<String, StoredFrame> constructed() throws IOException {
        Map<String, StoredFrame> frames = new LinkedHashMap<>();
        for (String table :
                List.of("codec/src/test/resources/encapsulations.csv", "analyzer/src/test/resources/secrets.csv")) {
            Files.readAllLines(Captures.ROOT.resolve(table)).stream()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> line.split(","))
                    .forEach(cells -> frames.put(
                            cells[0],
                            StoredFrame.of(
                                    LinkType.of(Integer.parseInt(cells[1])),
                                    0,
                                    Unpooled.wrappedBuffer(HexFormat.of().parseHex(cells[2])))));
        }
        return frames;
    }

    public static byte[] pcapng(Collection<StoredFrame> frames) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (CaptureWriter writer = CaptureWriter.pcapng(file)) {
            for (StoredFrame frame : frames) {
                writer.write(frame);
            }
        }
        return file.toByteArray();
    }

    public static Report analyze(byte[] file, AnalyzerOptions options) throws IOException {
        Analyzer analyzer = new Analyzer(options);
        analyzer.read(Captures.reader(file));
        return analyzer.finish();
    }

    public static Result cut(byte[] file, AnalyzerOptions options, Chooser chooser) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Extract extract = new Extract(options)) {
            Extract.Cut cut = chooser.choose(extract, analyze(file, options));
            try (CaptureWriter writer = CaptureWriter.pcapng(out)) {
                cut.copy(Captures.reader(file), writer);
            }
            return new Result(out.toByteArray(), cut);
        }
    }

    /** The key is fixed, so that a failure can be replayed. */
    public static Anonymizer anonymizer() {
        byte[] key = new byte[16];
        new Random(Long.getLong("anonymize.seed", 1)).nextBytes(key);
        return new Anonymizer(new AnalyzerOptions(), key);
    }

    static List<StoredFrame> frames(byte[] file) throws IOException {
        List<StoredFrame> frames = new ArrayList<>();
        try (CaptureReader reader = Captures.reader(file)) {
            while (reader.next()) {
                frames.add(StoredFrame.copyOf(reader));
            }
        }
        return frames;
    }
}
