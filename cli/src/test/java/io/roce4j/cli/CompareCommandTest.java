package io.roce4j.cli;

import static io.roce4j.cli.CaptureCommandsTest.roce;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.cli.CaptureCommandsTest.Run;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompareCommandTest {
    private static final Path ROOT = Path.of(System.getProperty("roce4j.root"));
    private static final Path GOOD = sample("rc-pipelined");
    private static final Path BAD = sample("lossy-link");
    private static final Path RELEASED = ROOT.resolve("cli/src/test/resources/io/roce4j/cli/released/lossy-link.json");

    @TempDir
    Path directory;

    private static Path sample(String name) {
        return ROOT.resolve("samples/captures/" + name + ".pcap");
    }

    @Test
    void onlyNewFindingsSetTheExitStatus() throws IOException {
        Run worse = roce("compare", GOOD, BAD);
        assertThat(worse.status()).isZero();
        assertThat(worse.out())
                .startsWith("WORSE: resent packets from 198.51.100.11 to 198.51.100.12")
                .contains("warning retransmission");
        assertThat(roce("compare", GOOD, BAD, "--fail-on", "warning").status()).isOne();
        Run same = roce("compare", BAD, BAD, "--fail-on", "warning", "--json");
        assertThat(same.status()).isZero();
        assertThat(new ObjectMapper().readTree(same.out()).get("changes")).isEmpty();
    }

    @Test
    void aPathMtuThatChangedIsListed() throws IOException {
        String report = roce("analyze", "--json", GOOD).out();
        Path other =
                Files.writeString(directory.resolve("other.json"), report.replace("\"mtu\" : 1024", "\"mtu\" : 4096"));
        assertThat(roce("compare", other, GOOD).out()).containsPattern("path MTU .* 4096 +1024");
    }

    /** PowerShell writes UTF-16 with a byte order mark. */
    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void aSavedReportComparesAsItsCaptureDoes(String encoding) throws IOException {
        String report = "\ufeff" + roce("analyze", "--json", BAD).out().replace("\n", "\r\n");
        Path saved = Files.writeString(directory.resolve("bad"), report, Charset.forName(encoding));
        assertThat(roce("compare", GOOD, saved, "--json")).isEqualTo(roce("compare", GOOD, BAD, "--json"));
    }

    @Test
    void aReportOfTheLastReleaseOpens() {
        assertThat(roce("compare", RELEASED, BAD).out())
                .startsWith("SAME")
                .contains("An earlier release wrote the good");
        assertThat(roce("compare", GOOD, RELEASED).out()).startsWith("WORSE").contains("resent packets");
    }

    @Test
    void theFirstReportsHadNoFabricAndStillOpen() throws IOException {
        ObjectNode report = (ObjectNode) new ObjectMapper().readTree(RELEASED.toFile());
        report.remove("fabric");
        report.findParents("trafficClass").forEach(side -> ((ObjectNode) side).remove("trafficClass"));
        Path first = Files.writeString(directory.resolve("first.json"), report.toString());
        assertThat(roce("compare", GOOD, first).out())
                .startsWith("WORSE: resent packets")
                .contains("0% to 39%");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"schema": 1, "capture": {              | line 1: not a report of roce analyze --json: Unexpected end-of-input
            {"schema": 1, "capture": {}}            | "connections" is missing
            {"capture": {"durationNanos": "long"}}  | "durationNanos" is missing or has the wrong type
            [{"_source": {}}]                       | must hold one JSON object
            OK: no rule was broken.                 | is neither a capture nor a plain JSON report
            {"schema": 2, "capture": {}, "connections": [], "findings": []} | not a report of schema 1
            """)
    void whatIsNoReportIsRefusedByName(String content, String message) throws IOException {
        Run result = roce("compare", GOOD, Files.writeString(directory.resolve("bad.json"), content));
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("bad.json", message).hasLineCount(1);
    }
}
