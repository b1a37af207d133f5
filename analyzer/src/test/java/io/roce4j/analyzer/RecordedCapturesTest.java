package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Real traffic of Linux rxe and of hardware, whole and as worse capture points would have seen it. */
class RecordedCapturesTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int SEEDS = Integer.getInteger("roce4j.seeds", 60);

    static Stream<String> names() throws IOException {
        return answers(Captures.SAMPLES).properties().stream().map(Map.Entry::getKey);
    }

    private static JsonNode answers(Path folder) throws IOException {
        return JSON.readTree(folder.resolve("answers.json").toFile());
    }

    @ParameterizedTest
    @MethodSource("names")
    void meetsTheAnswerKey(String name) throws IOException {
        assertMeets(Captures.SAMPLES.resolve(name), answers(Captures.SAMPLES).get(name));
    }

    @Test
    @Tag("external")
    void theSharedCapturesMeetTheirAnswerKey() throws IOException {
        Path folder = Captures.ROOT.resolve("../shared/captures/rxe");
        for (Map.Entry<String, JsonNode> entry : answers(folder).properties()) {
            assertMeets(folder.resolve(entry.getKey()), entry.getValue());
        }
    }

    private static void assertMeets(Path capture, JsonNode answer) throws IOException {
        StringWriter text = new StringWriter();
        Report typed = Analyzer.analyze(capture);
        JsonReport.write(typed, text);
        JsonNode report = JSON.readTree(text.toString());
        assertThat(report.get("schema").asInt()).isEqualTo(1);
        assertThat(report.at("/capture/rocePackets")).as("%s", capture).isEqualTo(answer.get("rocePackets"));
        assertThat(report.at("/icrc/good")).isEqualTo(answer.get("rocePackets"));
        assertThat(typed.worst().orElse(Severity.NOTE)).as("%s", text).isLessThanOrEqualTo(worstAllowed(answer));
        for (JsonNode expected : answer.get("findings")) {
            assertThat(report.get("findings")).as("%s", capture).anySatisfy(finding -> {
                assertThat(finding.get("rule")).isEqualTo(expected.get("rule"));
                if (expected.has("frame")) {
                    assertThat(finding.get("frame")).isEqualTo(expected.get("frame"));
                }
                if (expected.has("causes")) {
                    assertThat(expected.get("causes")).contains(finding.get("cause"));
                }
            });
        }
    }

    private static Severity worstAllowed(JsonNode answer) {
        return Severity.valueOf(answer.get("worst").asText().toUpperCase(Locale.ROOT));
    }

    @ParameterizedTest
    @MethodSource("names")
    void aWorseCaptureAccusesNobody(String name) throws IOException {
        List<StoredFrame> whole = Captures.load(Captures.SAMPLES.resolve(name));
        boolean clean = worstAllowed(answers(Captures.SAMPLES).get(name)) == Severity.NOTE;
        worseViews(whole).forEach((view, frames) -> {
            FrameView content = new FrameView();
            if (frames.stream().anyMatch(frame -> content.wrap(frame).isRoce())) {
                assertThat(Captures.atLeast(
                                clean ? Severity.WARNING : Severity.VIOLATION,
                                Captures.analyze(frames, new AnalyzerOptions())))
                        .as("%s, %s", name, view)
                        .isEmpty();
            }
        });
    }

    private static Map<String, List<StoredFrame>> worseViews(List<StoredFrame> whole) {
        Map<String, List<StoredFrame>> views = new LinkedHashMap<>();
        for (int cut = 1; cut < whole.size(); cut++) {
            views.put("without the first " + cut, whole.subList(cut, whole.size()));
            views.put("only the first " + cut, whole.subList(0, cut));
        }
        FrameView view = new FrameView();
        whole.stream()
                .filter(frame -> view.wrap(frame).isRoce())
                .collect(Collectors.groupingBy(frame -> {
                    view.wrap(frame);
                    return view.sourceLow();
                }))
                .forEach((source, frames) -> views.put("only from " + Long.toHexString(source), frames));
        for (int snapLength : new int[] {54, 60, 64, 74, 96, 128}) {
            views.put(
                    "snap length " + snapLength,
                    whole.stream()
                            .map(frame -> Captures.cut(frame, snapLength, frame.timestampNanos()))
                            .toList());
        }
        views.put(
                "each frame twice",
                whole.stream()
                        .flatMap(frame ->
                                Stream.of(frame, Captures.cut(frame, Integer.MAX_VALUE, frame.timestampNanos() + 2000)))
                        .toList());
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed * 7919L);
            double loss = random.nextDouble() * 0.6;
            views.put(
                    "frames dropped by seed " + seed,
                    whole.stream().filter(frame -> random.nextDouble() >= loss).toList());
        }
        return views;
    }

    @ParameterizedTest
    @MethodSource("names")
    void aSecondRunWithTheSameNumbersAccusesNobody(String name) throws IOException {
        List<StoredFrame> frames = Captures.load(Captures.SAMPLES.resolve(name));
        for (StoredFrame frame : List.copyOf(frames)) {
            frames.add(Captures.cut(frame, Integer.MAX_VALUE, frame.timestampNanos() + 10_000_000_000L));
        }
        assertThat(Captures.atLeast(Severity.VIOLATION, Captures.analyze(frames, new AnalyzerOptions())))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("names")
    void damagedBytesNeverEndTheAnalysis(String name) throws IOException {
        for (int seed = 0; seed < SEEDS / 4; seed++) {
            Random random = new Random(seed * 7919L);
            List<StoredFrame> frames = Captures.load(Captures.SAMPLES.resolve(name));
            for (StoredFrame frame : frames) {
                if (random.nextInt(4) == 0) {
                    frame.buffer()
                            .setByte(
                                    frame.offset()
                                            + 42
                                            + random.nextInt(Math.min(30, Math.max(1, frame.capturedLength() - 42)))
                                            - 1,
                                    random.nextInt());
                }
            }
            int snapLength = seed % 2 == 0 ? Integer.MAX_VALUE : 100;
            frames.replaceAll(frame -> Captures.cut(frame, snapLength, frame.timestampNanos()));
            assertThat(Captures.analyze(frames, new AnalyzerOptions()).capture().frames())
                    .as("seed %d", seed)
                    .isEqualTo(frames.size());
        }
    }

    @Test
    void fourConnectionsFromOnePsnArePairedWithTheirOwnMtus() throws IOException {
        Report report = Analyzer.analyze(Captures.SAMPLES.resolve("rc-four-connections.pcap"));
        assertThat(report.connections())
                .extracting(
                        connection -> connection.a().qp() + "-" + connection.b().qp() + " " + connection.mtu())
                .containsExactlyInAnyOrder("20-20 512", "21-21 2048", "22-22 2048", "23-23 512");
    }

    @Test
    void operationsHaveTheResultsThatRxeReported() throws IOException {
        Report report = Captures.analyze(
                Captures.load(Captures.SAMPLES.resolve("rereg-pd-receive.pcap")),
                new AnalyzerOptions().listOperations(true));
        assertThat(report.operations())
                .extracting(operation -> operation.kind() + " " + operation.size() + " " + operation.result())
                .containsExactly(
                        "SEND 200 ok",
                        "SEND 200 nak-remote-operation",
                        "SEND 200 flushed",
                        "SEND 200 flushed",
                        "SEND 200 ok");
        assertThat(report.operations().get(0).latencyMicros()).isBetween(818.0, 820.0);
    }

    @Test
    @Tag("external")
    void hardwareFramesHaveGoodIcrcsAndBreakNoRule() throws IOException {
        Path folder = Captures.ROOT.resolve("../shared/captures/public");
        List<Path> files;
        try (Stream<Path> all = Files.walk(folder)) {
            files = all.filter(file -> file.toString().endsWith(".pcap")).toList();
        }
        assertThat(files).hasSizeGreaterThanOrEqualTo(7);
        for (Path file : files) {
            Report report = Analyzer.analyze(file);
            assertThat(report.icrc().good())
                    .as("%s", file)
                    .isEqualTo(report.capture().rocePackets());
            assertThat(Captures.atLeast(Severity.ERROR, report)).as("%s", file).isEmpty();
        }
        Report huawei = Analyzer.analyze(folder.resolve("huawei-hns-rc-send-imm.pcap"));
        assertThat(huawei.capture().rocePackets()).isEqualTo(105);
        assertThat(Captures.rules(huawei)).containsExactly(Rule.RESERVED_BITS);
    }
}
