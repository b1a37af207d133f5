package io.roce4j.lab.probe;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.lab.Loopback;
import io.roce4j.lab.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProbeCommandTest {
    private static Program roce(String line) {
        return new Program(Loopback.java("cli.Main", line));
    }

    @Test
    void probeGivesEachCaseItsNameAndResult(@TempDir Path directory) throws IOException {
        Path xml = directory.resolve("report.xml");

        JsonNode cases = new ObjectMapper()
                .readTree(roce("probe --self --json --case psn,ud --skip ud/send --junit " + xml)
                        .succeed())
                .get("cases");

        assertThat(cases.findValuesAsText("name"))
                .contains("psn/gap", "ud/empty")
                .doesNotContain("ud/send", "write/only");
        assertThat(cases.findValuesAsText("result")).containsOnly("pass");
        assertThat(xml).content().contains("tests=\"" + cases.size() + "\"");
    }

    @Test
    void listSaysWhatEachCaseNeeds() throws IOException {
        JsonNode cases = new ObjectMapper()
                .readTree(roce("probe --list --json --case access --without agent,atomic")
                        .succeed())
                .get("cases");
        assertThat(cases.findValuesAsText("name"))
                .contains("access/write-wrong-tag")
                .doesNotContain("access/atomic-wrong-tag", "access/write-other-pd");
        assertThat(cases.valueStream().filter(each -> each.get("name").asText().equals("access/write-wrong-tag")))
                .singleElement()
                .satisfies(each -> assertThat(each.get("needs")).hasToString("[\"reset\",\"responder\",\"naks\"]"));
    }

    @Test
    void knownFailuresAndSkipsDecideTheExitStatus(@TempDir Path directory) throws IOException {
        Path script =
                Files.writeString(directory.resolve("mine.roce"), "case bad\n> write\ncase timed\nwait timeout\n");
        Path known = Files.writeString(directory.resolve("known"), "bad\n");
        String run = "probe --self --ack-timeout 0 --out " + directory + " --script " + script;
        assertThat(roce(run).exitStatus()).isEqualTo(1);
        assertThat(roce(run + " --expect-failures " + known).succeed()).contains("1 failed (1 as expected), 1 skipped");
        assertThat(roce(run + " --fail-on-skip --expect-failures " + known).exitStatus())
                .isEqualTo(1);
    }

    @Test
    void fuzzCountsPacketsAndFailures() throws IOException {
        JsonNode report = new ObjectMapper()
                .readTree(roce("fuzz --self --json --seed 5 --packets 1000").succeed());

        assertThat(report.get("packets").asInt()).isBetween(1000, 1100);
        assertThat(report.get("failures").asInt(-1)).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            probe                                                                        | name one target
            probe --bind 1:2:3 --peer 127.0.0.2 --agent true                             | is neither an IP address nor a known host
            probe --self --case psn/gap --junit /dev/full                                | cannot write to /dev/full
            fuzz --self --peer 127.0.0.2                                                 | name one target
            probe --bind 127.0.0.1 --peer 127.0.0.2 --qpn 5                              | give all of --qpn, --psn, --rkey and --va
            probe --bind 127.0.0.1 --peer 127.0.0.2 --qpn 0x1000005 --psn 0 --rkey 1 --va 0 | --qpn 0x1000005 does not fit in 24 bits
            """)
    void aMistakeIsRefusedWithItsCause(String line, String cause) {
        Program program = roce(line);

        assertThat(program.exitStatus()).isEqualTo(2);
        assertThat(program.output()).contains(cause);
    }

    @Test
    void theSampleRunsItsOwnCases() {
        assertThat(new Program(Loopback.java("samples.probe.CustomCases", "")).succeed())
                .contains(
                        "PASS lock/retry-after-lost-reply",
                        "PASS storage/write-after-completion",
                        " 0 failed, 0 skipped");
    }
}
