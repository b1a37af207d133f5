package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.JsonReport;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Report;
import io.roce4j.codec.capture.Frame;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Has the analyzer judge captures from the bridge. They are kept in lab/target/captures for a look afterwards. */
final class Verdicts {
    static final Path CAPTURES = Lab.ROOT.resolve("lab/target/captures");
    /** Picks the sizes and PSNs of every lab test. */
    static final long SEED = Long.getLong("roce4j.seed", 4791);

    interface Traffic {
        void run() throws Exception;
    }

    private Verdicts() {}

    /** Returns what {@code roce analyze --json} prints, without a JVM for each of some 150 captures. */
    static JsonNode analyze(Path capture) throws IOException {
        StringWriter json = new StringWriter();
        JsonReport.write(Analyzer.analyze(capture), json);
        return new ObjectMapper().readTree(json.toString());
    }

    static List<JsonNode> findings(JsonNode report) {
        return report.get("findings").valueStream().toList();
    }

    static Path captureOf(String name) throws IOException {
        return Files.createDirectories(CAPTURES).resolve(name.replaceAll("\\W+", "-") + ".pcap");
    }

    /** Whether every request in a capture has its reply, and the last ten seconds have no RoCE packet. */
    static boolean endsAnsweredAndSilent(Path capture) throws IOException {
        AtomicLong lastPacket = new AtomicLong();
        Report report = Analyzer.analyze(capture, new AnalyzerOptions().listener(new AnalysisListener() {
                    @Override
                    public void onPacket(ObservedPacket packet, Frame frame) {
                        lastPacket.set(packet.timestampNanos());
                    }
                }));
        long end = report.capture().startNanos() + report.capture().durationNanos();
        return end - lastPacket.get() > TimeUnit.SECONDS.toNanos(10)
                && report.connections().stream()
                        .flatMap(connection -> Stream.of(connection.a(), connection.b()))
                        .flatMap(side -> side.operations().stream())
                        .allMatch(work -> work.unfinished() + work.failed() == 0);
    }

    /** Captures traffic on the bridge, and requires every ICRC to be good and no violation. */
    static void watch(Lab lab, String name, Traffic traffic) throws Exception {
        Path file = captureOf(name);
        try (Recording recording = lab.record("br0", file)) {
            traffic.run();
        }
        JsonNode report = analyze(file);
        assertThat(report.at("/icrc/good").asLong())
                .as("good ICRCs in %s", file)
                .isPositive()
                .isEqualTo(report.at("/capture/rocePackets").asLong());
        assertThat(findings(report))
                .as("findings in %s", file)
                .noneMatch(finding -> finding.get("severity").asText().equals("violation"));
    }
}
