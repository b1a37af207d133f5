package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Records the samples afresh between two rxe guests. The analyzer must explain them, and our device behave as rxe did. */
class RecordedScenariosLabTest extends WithBothEndpoints {
    private static final Path SAMPLES = Lab.ROOT.resolve("samples/captures");
    private static final Path FRESH = Verdicts.CAPTURES.resolve("fresh");
    private static final List<String> SEVERITIES = List.of("note", "warning", "error", "violation");

    /** A reply that is right on our side where rxe's is not. lab/known-failures lists these. */
    private record Difference(String scenario, String rxe, String ours) {}

    private static final List<Difference> WHEN_WE_RESPOND = List.of(
            new Difference("lost-empty-read-response", "0:12:0:0:0", "0:0:2:0:0"),
            new Difference("rereg-pd-receive", "", "50:5:0:0:0"),
            new Difference("send-too-long", "0:11:0:0:0", "0:9:0:0:0"),
            new Difference("send-too-long", "0:2:0:0:0", "0:1:0:0:0"));

    @BeforeAll
    void record() throws IOException {
        new Recorder(lab, FRESH, Verdicts.SEED).recordAll();
    }

    static Stream<String> samples() throws IOException {
        return answers().propertyStream().map(entry -> entry.getKey());
    }

    static List<Scenario> failures() {
        return Scenario.failures();
    }

    @ParameterizedTest
    @MethodSource("samples")
    void theAnalyzerFindsEveryAnswerInAFreshRecording(String name) throws IOException {
        JsonNode answer = answers().get(name);
        List<JsonNode> findings = Verdicts.findings(Verdicts.analyze(FRESH.resolve(name)));
        int worst = SEVERITIES.indexOf(answer.get("worst").asText());
        assertThat(findings)
                .as(name)
                .allMatch(finding -> SEVERITIES.indexOf(finding.get("severity").asText()) <= worst);
        for (JsonNode wanted : answer.get("findings")) {
            assertThat(findings)
                    .as("%s should have %s", name, wanted)
                    .anyMatch(finding -> finding.get("rule").equals(wanted.get("rule"))
                            && (!wanted.has("causes")
                                    || wanted.get("causes")
                                            .valueStream()
                                            .anyMatch(cause -> cause.equals(finding.get("cause")))));
        }
    }

    /** Shows that the scenarios as code are those behind the samples. */
    @ParameterizedTest
    @MethodSource("failures")
    void rxeEndsEachRequestAsInTheSample(Scenario scenario) throws IOException {
        assertThat(statuses(recorded(FRESH, scenario))).isNotEmpty().isEqualTo(statuses(recorded(SAMPLES, scenario)));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void asRequesterWeCompleteAsRxeDid(Scenario scenario) throws Exception {
        Verdicts.watch(
                lab,
                scenario + " from us",
                () -> assertThat(outcomes(scenario.play(lab, ours, rxe, Verdicts.SEED)))
                        .as(scenario.name())
                        .isEqualTo(recorded(FRESH, scenario)));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void asResponderWeCompleteAsRxeDid(Scenario scenario) throws Exception {
        List<String> expected = new ArrayList<>(recorded(FRESH, scenario));
        for (Difference difference : WHEN_WE_RESPOND) {
            if (difference.scenario.equals(scenario.name())) {
                expected.set(expected.indexOf("wc=" + difference.rxe), "wc=" + difference.ours);
            }
        }
        Verdicts.watch(
                lab,
                scenario + " to us",
                () -> assertThat(outcomes(scenario.play(lab, rxe, ours, Verdicts.SEED)))
                        .as(scenario.name())
                        .isEqualTo(expected));
    }

    private static JsonNode answers() throws IOException {
        return new ObjectMapper().readTree(SAMPLES.resolve("answers.json").toFile());
    }

    private static List<String> recorded(Path directory, Scenario scenario) throws IOException {
        return outcomes(Files.readAllLines(directory.resolve(scenario + ".txt")));
    }

    /** Keeps completions, states and memory. The key that a receive reports as invalidated is random, and rxe leaves it out. */
    private static List<String> outcomes(List<String> transcript) {
        return transcript.stream()
                .filter(line -> line.matches("   ok (wc|state|hex)=.*"))
                .map(line -> line.trim().split(" ")[1].replaceAll("(:128:\\d+):\\d+", "$1:0"))
                .toList();
    }

    private static List<String> statuses(List<String> outcomes) {
        return outcomes.stream()
                .filter(outcome -> outcome.matches("wc=.+"))
                .map(outcome -> outcome.replaceAll("(\\d+:\\d+:\\d+):\\d+:\\d+", "$1"))
                .toList();
    }
}
