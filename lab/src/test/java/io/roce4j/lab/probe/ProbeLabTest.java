package io.roce4j.lab.probe;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.lab.Endpoint;
import io.roce4j.lab.Lab;
import io.roce4j.lab.Node;
import io.roce4j.lab.Program;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real rxe fails the cases that lab/known-failures lists, and no others. */
@Tag("lab")
class ProbeLabTest {
    @Test
    void linux612FailsWhatIsListed() throws IOException {
        Lab lab = Lab.shared();

        JsonNode report = run(lab, "probe", "--agent", lab.verbsShellCommand(Node.B), "--extended");

        assertThat(cases(report, "fail"))
                .containsExactlyInAnyOrderElementsOf(knownFailures("6.12"))
                .contains("duplicate/empty-read", "window/write-past-end");
        assertThat(cases(report, "pass")).hasSizeGreaterThan(300);
    }

    @Test
    void linux61FailsWhatIsListedAndIsSparedWhatCrashesIt() throws IOException {
        try (Lab lab = Lab.start("6.1", Node.B)) {
            JsonNode report = run(lab, "probe", "--agent", lab.verbsShellCommand(Node.B), "--case", "duplicate,length");

            assertThat(cases(report, "fail"))
                    .containsExactlyInAnyOrderElementsOf(knownFailures("6.1").stream()
                            .filter(name -> name.matches("(duplicate|length)/.*"))
                            .toList());
            assertThat(cases(report, "pass")).contains("duplicate/empty-read");
            assertThat(cases(report, "skip"))
                    .containsExactly("duplicate/read-after-empty-write", "length/payload-with-empty-reth");
        }
    }

    @Test
    void repliesAloneFindTheUnansweredEmptyRead() throws IOException {
        Lab lab = Lab.shared();
        try (Endpoint rxe = lab.endpoint(Node.B)) {
            String key = Endpoint.value(rxe.run("mr len=4096"), "rkey");
            String qp = Endpoint.value(rxe.run("qp"), "qpn");
            rxe.run("connect dqpn=9 rq_psn=0xfffff0 peer=" + Node.HOST.ipv4());

            JsonNode report = run(
                    lab,
                    "probe",
                    "--qpn",
                    qp,
                    "--psn",
                    "0xfffff0",
                    "--rkey",
                    key,
                    "--va",
                    "0x10000000",
                    "--skip",
                    "length",
                    "--quiet-time",
                    "100");

            assertThat(cases(report, "fail")).containsExactly("duplicate/empty-read");
            assertThat(cases(report, "pass")).hasSizeGreaterThan(50);
        }
    }

    @Test
    void theFuzzerConvictsRxeAndLeavesItRunning() throws IOException {
        Lab lab = Lab.shared();

        JsonNode report = run(
                lab,
                "fuzz",
                "--agent",
                lab.verbsShellCommand(Node.B),
                "--seed",
                "1",
                "--packets",
                "300",
                "--failures",
                "20",
                "--shrink-seconds",
                "0",
                "--cm-port",
                "7471");

        assertThat(report.get("packets").asInt()).isGreaterThanOrEqualTo(300);
        assertThat(report.get("stepsLeftOut").asInt()).isPositive();
        assertThat(report.findValuesAsText("kind")).isNotEmpty().doesNotContain("hang", "bystander-harmed");
    }

    /** As root, because the agent command enters the lab's namespace. Every run here finds a failure. */
    private static JsonNode run(Lab lab, String command, String... options) throws IOException {
        Path report = lab.files().resolve("probe.json");
        List<String> line = new ArrayList<>(List.of(
                "sh",
                "-c",
                "exec \"$@\" >\"$0\"",
                report.toString(),
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-jar",
                "roce.jar",
                command,
                "--json",
                "--bind",
                Node.HOST.ipv4(),
                "--peer",
                Node.B.ipv4()));
        line.addAll(List.of(options));
        Program program = lab.host(line.toArray(String[]::new));
        assertThat(program.exitStatus()).as(program.output()).isEqualTo(1);
        return new ObjectMapper().readTree(report.toFile());
    }

    private static List<String> cases(JsonNode report, String result) {
        return report.get("cases")
                .valueStream()
                .filter(each -> each.get("result").asText().equals(result))
                .map(each -> each.get("name").asText())
                .toList();
    }

    private static List<String> knownFailures(String kernel) throws IOException {
        return Probe.select(Probe.standardCases(), Lab.ROOT.resolve("lab/known-failures/rxe-" + kernel + ".txt"))
                .stream()
                .map(ProbeCase::name)
                .toList();
    }
}
