package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.JsonReport;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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

    /** Captures traffic on the bridge, and requires every ICRC to be good and no violation. */
    static void watch(Lab lab, String name, Traffic traffic) throws Exception {
        Path file = Files.createDirectories(CAPTURES).resolve(name.replaceAll("\\W+", "-") + ".pcap");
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
