package io.roce4j.analyzer.fabric;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Report;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One seed's capture. */
record Trial(long seed, Scenario scenario, Vantage vantage, List<StoredFrame> frames) {

    /** Some seeds go through a file, and the rest frame by frame, which starts faster. */
    Report analyze() throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        if (seed % 8 == 3) {
            try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(pcap()), "seed " + seed)) {
                analyzer.read(reader);
            }
        } else {
            frames.forEach(analyzer::accept);
        }
        return analyzer.finish();
    }

    /** Saves the capture, and says how to get the failure again. */
    String describeFailure(String name, Object what) throws IOException {
        Path directory = Path.of(System.getProperty("roce4j.root"), "analyzer/target/fabric");
        Path file = Files.write(Files.createDirectories(directory).resolve(name + "-" + seed + ".pcap"), pcap());
        return "%s%n  replay with -Dfabric.firstSeed=%d -Dfabric.seeds=1, or analyze %s%n  %s%n  %s%n"
                .formatted(what, seed, file, scenario, vantage);
    }

    private byte[] pcap() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (CaptureWriter writer = CaptureWriter.pcap(bytes, LinkType.ETHERNET)) {
            for (StoredFrame frame : frames) {
                writer.write(frame);
            }
        }
        return bytes.toByteArray();
    }
}
