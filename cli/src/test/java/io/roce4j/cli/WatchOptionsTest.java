package io.roce4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.FindingChange;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code --json-lines} and {@code --metrics}. The lab has them on pipes, and under a real Prometheus. */
class WatchOptionsTest {
    private static final String SAMPLE =
            System.getProperty("roce4j.root") + "/samples/captures/write-out-of-bounds.pcap";

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    private int run(String... args) {
        return Main.commandLine(args)
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(args);
    }

    private List<JsonNode> lines() throws IOException {
        List<JsonNode> lines = new ArrayList<>();
        for (String line : out.toString().split("\n")) {
            lines.add(new ObjectMapper().readTree(line));
        }
        return lines;
    }

    @Test
    void eachLineIsAFindingOfTheReportWhichComesLast() throws IOException {
        assertThat(run("analyze", SAMPLE, "--json-lines", "--json", "--fail-on", "error"))
                .isOne();
        List<JsonNode> lines = lines();
        JsonNode finding = lines.remove(lines.size() - 1).at("/findings/0");
        assertThat(finding.get("rule").asText()).isEqualTo("nak-remote-access");
        assertThat(lines.get(0).get("event").asText()).isEqualTo("raised");
        assertThat(lines.get(0).get("hosts")).hasSize(2);
        assertThat(lines.get(0).properties()).containsAll(finding.properties());
    }

    @Test
    void theReportInWordsGoesToStderr() throws IOException {
        assertThat(run("analyze", SAMPLE, "--json-lines")).isZero();
        assertThat(lines()).allMatch(line -> line.has("event") && line.has("time"));
        assertThat(err.toString()).startsWith("FAILED");
    }

    @ParameterizedTest
    @CsvSource({"9791, 127.0.0.1", "0.0.0.0:9791, 0.0.0.0", "[::1]:9791, 0:0:0:0:0:0:0:1"})
    void anAddressIsLoopbackUnlessItIsNamed(String text, String address) {
        InetSocketAddress parsed = new Converters.Listening().convert(text);
        assertThat(parsed.getAddress().getHostAddress()).isEqualTo(address);
        assertThat(parsed.getPort()).isEqualTo(9791);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ":9791", "65536", "127.0.0.1", "::1:9791", "127.0.0.1:"})
    void whatIsNoPortIsRefused(String text) {
        assertThat(run("analyze", SAMPLE, "--metrics", text)).isEqualTo(2);
        assertThat(err.toString()).contains("is not [ADDRESS:]PORT");
    }

    @Test
    void aFileHasNoMetrics() {
        assertThat(run("analyze", SAMPLE, "--metrics", "0")).isEqualTo(2);
        assertThat(err.toString()).contains("needs -i or a pipe");
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThatIOException()
                    .isThrownBy(() ->
                            new MetricsServer((InetSocketAddress) taken.getLocalSocketAddress(), new AnalyzerOptions()))
                    .withMessageStartingWith("cannot serve metrics on 127.0.0.1:" + taken.getLocalPort());
        }
    }

    @Test
    void pastTheLimitOfSeriesACulpritIsStillNamed() {
        Metrics metrics = new Metrics();
        for (int id = 0; id < 5000; id++) {
            List<String> host = List.of("2001:db8::" + id);
            Finding finding = new Finding(
                    Rule.RNR_NAK,
                    Severity.WARNING,
                    1,
                    1,
                    List.of(),
                    id,
                    null,
                    id == 4999 ? host : List.of(),
                    "",
                    null,
                    List.of(),
                    null,
                    Map.of());
            metrics.onChange(new FindingChange(FindingChange.Event.RAISED, id, "", host, finding));
        }
        List<GaugeSnapshot.GaugeDataPointSnapshot> series = metrics.collect().stream()
                .filter(GaugeSnapshot.class::isInstance)
                .flatMap(gauge -> ((GaugeSnapshot) gauge).getDataPoints().stream())
                .toList();
        assertThat(series)
                .hasSize(2001)
                .anyMatch(each -> each.getLabels().get("host").equals("2001:db8::4999"));
        assertThat(series.stream().mapToDouble(each -> each.getValue()).sum()).isEqualTo(5000);
    }
}
