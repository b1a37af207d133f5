package io.roce4j.analyzer.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.TextReport;
import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Holds the analyzer to the answer key of the constructed situations. */
@Tag("external")
class SharedAnswersTest {
    static final Path SHARED = Path.of(System.getProperty("roce4j.root"), "../shared");

    private static final Path SITUATIONS = SHARED.resolve("situations");

    @TestFactory
    List<DynamicTest> vantage() throws IOException {
        return folder("vantage");
    }

    @TestFactory
    List<DynamicTest> silence() throws IOException {
        return folder("silence");
    }

    @TestFactory
    List<DynamicTest> fabric() throws IOException {
        return folder("fabric");
    }

    @TestFactory
    List<DynamicTest> formats() throws IOException {
        return folder("formats");
    }

    @TestFactory
    List<DynamicTest> complete() throws IOException {
        return folder("complete");
    }

    /** Those of several capture points are left out. */
    @TestFactory
    List<DynamicTest> diagnoses() throws IOException {
        Path folder = SHARED.resolve("diagnoses");
        List<DynamicTest> tests = new ObjectMapper()
                .readTree(folder.resolve("answers.json").toFile())
                .propertyStream()
                .filter(answer -> answer.getValue().get("files").size() == 1)
                .map(answer -> dynamicTest(answer.getKey(), () -> checkDiagnosis(folder, answer.getValue())))
                .toList();
        assertThat(tests).isNotEmpty();
        return tests;
    }

    private static void checkDiagnosis(Path folder, JsonNode answer) throws IOException {
        Report report = null;
        StringWriter text = new StringWriter();
        try {
            report = Analyzer.analyze(folder.resolve(answer.at("/files/0").asText()));
            TextReport.write(report, new PrintWriter(text), true, false);
        } catch (NoRoceException e) {
            text.write(e.getMessage());
        }
        String says = text.toString().replaceAll("\\s+", " ");
        for (Map.Entry<String, JsonNode> entry : answer.properties()) {
            JsonNode expected = entry.getValue();
            switch (entry.getKey()) {
                case "story", "files" -> {}
                case "says" ->
                    texts(expected).forEach(pattern -> assertThat(says).containsPattern(pattern));
                case "never_says" ->
                    texts(expected).forEach(pattern -> assertThat(says).doesNotContainPattern(pattern));
                default ->
                    assertThat(holds(entry.getKey(), expected, report))
                            .as("%s in %s", entry, says)
                            .isTrue();
            }
        }
    }

    private static List<DynamicTest> folder(String name) throws IOException {
        JsonNode answers =
                new ObjectMapper().readTree(SITUATIONS.resolve("answers.json").toFile());
        List<DynamicTest> tests = answers.propertyStream()
                .filter(answer -> answer.getKey().startsWith(name + "/"))
                .map(answer -> dynamicTest(answer.getKey(), () -> check(answer.getKey(), answer.getValue())))
                .toList();
        assertThat(tests).isNotEmpty();
        return tests;
    }

    private static void check(String file, JsonNode answer) throws Exception {
        AnalyzerOptions options = new AnalyzerOptions();
        for (JsonNode flag : answer.path("flags")) {
            AnalyzerOptions.class
                    .getMethod(flag.asText().substring(2), boolean.class)
                    .invoke(options, true);
        }
        Analyzer analyzer = new Analyzer(options);
        try (CaptureReader reader = CaptureReader.open(SITUATIONS.resolve(file))) {
            analyzer.read(reader);
        }
        Report report = analyzer.finish();
        answer.forEachEntry((key, expected) -> assertThat(holds(key, expected, report))
                .withFailMessage("%s: not %s %s, with %s and %s", file, key, expected, Totals.of(report), list(report))
                .isTrue());
        int distance = answer.path("story").asText().contains("n + 0x7fff00") ? 0x7FFF00 : 0x1000;
        for (Connection connection : report.connections()) {
            Integer a = connection.a().qp();
            Integer b = connection.b().qp();
            if (GeneratedTrafficTest.SURE_PAIRINGS.contains(connection.pairing())) {
                assertThat(Math.abs(a - b))
                        .as("%s pairs %d with %d", file, a, b)
                        .isEqualTo(distance);
            }
        }
    }

    private static boolean holds(String key, JsonNode expected, Report report) {
        List<Finding> findings = report.findings();
        Severity worst = report.worst().orElse(Severity.NOTE);
        Totals totals = Totals.of(report);
        return switch (key) {
            case "story", "flags" -> true;
            case "worst" -> severity(expected).isAtLeast(worst);
            case "least" -> worst.isAtLeast(severity(expected));
            case "finds" ->
                expected.valueStream().allMatch(wanted -> findings.stream().anyMatch(found -> fits(found, wanted)));
            case "causes" ->
                texts(expected).allMatch(cause -> findings.stream().anyMatch(found -> gives(found, cause)));
            case "absent" -> texts(expected).noneMatch(rules(report)::contains);
            case "never_names" -> texts(expected).noneMatch(findings.toString()::contains);
            case "absent_causes" ->
                texts(expected).noneMatch(cause -> findings.stream().anyMatch(found -> gives(found, cause)));
            case "culprits" ->
                findings.stream()
                        .flatMap(found -> found.culprits().stream())
                        .collect(Collectors.toSet())
                        .equals(texts(expected).collect(Collectors.toSet()));
            case "verdict" ->
                Pattern.compile(expected.asText()).matcher(report.verdict()).find();
            case "connections" -> report.connections().size() == expected.asInt();
            case "slowestMicros" -> report.commands().slowest().get(0).latencyMicros() <= expected.asDouble();
            case "pausedMicros" -> report.fabric().pauseSenders().get(0).pausedNanos() <= 1000 * expected.asLong();
            case "completed" -> totals.completed() == expected.asLong();
            case "failed" -> totals.failed() == expected.asLong();
            case "unfinished" -> totals.unfinished() == expected.asLong();
            case "ecnMarked" -> totals.ecnMarked() == expected.asLong();
            default -> throw new IllegalArgumentException("the answers have a new key, " + key);
        };
    }

    private static boolean fits(Finding finding, JsonNode wanted) {
        return finding.rule().id().equals(wanted.get("rule").asText())
                && (!wanted.has("cause") || gives(finding, wanted.get("cause").asText()))
                && new ObjectMapper()
                        .valueToTree(finding)
                        .toPrettyString()
                        .replace("\" : ", "\": ")
                        .contains(wanted.path("names").asText(""));
    }

    private static boolean gives(Finding finding, String id) {
        Cause cause = finding.cause();
        return cause != null && cause.id().equals(id);
    }

    private static Stream<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText);
    }

    private static Severity severity(JsonNode id) {
        return Severity.valueOf(id.asText().toUpperCase(Locale.ROOT));
    }

    static List<String> rules(Report report) {
        return report.findings().stream().map(finding -> finding.rule().id()).toList();
    }

    private static List<Map.Entry<String, String>> list(Report report) {
        return report.findings().stream()
                .limit(5)
                .map(finding -> Map.entry(finding.rule().id(), finding.message()))
                .toList();
    }
}
