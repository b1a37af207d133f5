package io.roce4j.lab.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.lab.Lab;
import io.roce4j.lab.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real Prometheus, with the shipped rules, over two watchers on loopback. */
@Tag("external")
class PrometheusTest {
    private static final Path SHIPPED = Lab.ROOT.resolve("samples/prometheus");
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @TempDir
    Path directory;

    private String server;

    private Program start(String... command) {
        return new Program(new ProcessBuilder(command).directory(directory.toFile()));
    }

    private Program watch(String pipe) {
        start("mkfifo", pipe).succeed();
        return start(Lab.ROOT.resolve("roce").toString(), "analyze", pipe, "--json-lines", "--metrics", "0")
                .awaitOutput("Serving metrics on http://127.0.0.1:");
    }

    private static String addressOf(Program watcher) {
        return watcher.output().replaceFirst("(?s).*?http://(.*?)/metrics.*", "$1");
    }

    private Program scrape(Program one, Program other) throws IOException {
        Files.copy(SHIPPED.resolve("alerts.yml"), directory.resolve("alerts.yml"));
        Files.writeString(
                directory.resolve("prometheus.yml"),
                Files.readString(SHIPPED.resolve("prometheus.yml"))
                        .replace("15s", "500ms")
                        .replace("\"127.0.0.1:9791\"", addressOf(one) + ", " + addressOf(other)));
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server = "127.0.0.1:" + free.getLocalPort();
        }
        return start("prometheus", "--config.file=prometheus.yml", "--web.listen-address=" + server)
                .awaitOutput("ready to receive");
    }

    private JsonNode query(String expression) throws IOException {
        URI uri = URI.create("http://" + server + "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8));
        try (var answer = uri.toURL().openStream()) {
            return JSON.readTree(answer).at("/data/result");
        }
    }

    private JsonNode await(String expression) throws Exception {
        for (Instant end = Instant.now().plus(PATIENCE); query(expression).isEmpty(); Thread.sleep(100)) {
            assertThat(Instant.now()).as("a result of %s", expression).isBefore(end);
        }
        return query(expression);
    }

    @Test
    void theShippedAlertFiresForTheSlowHostAndEndsWithItsFault() throws Exception {
        try (Program one = watch("one");
                Program other = watch("other");
                Program prometheus = scrape(one, other);
                Rack healthy = new Rack(1, Files.newOutputStream(directory.resolve("one")));
                Rack troubled = new Rack(2, Files.newOutputStream(directory.resolve("other")))) {
            healthy.work(30, Rack.NOBODY);
            troubled.work(30, Rack.NOBODY);
            // In each of 600 rounds a host sends one WRITE and one ACK.
            await("count(roce_sent_packets_total == 1200) == 16");
            assertThat(query("ALERTS or roce_findings{severity!='note'}")).isEmpty();

            healthy.work(20, Rack.NOBODY);
            troubled.work(20, 4);
            assertThat(await("ALERTS{alertstate='firing'}")).singleElement().satisfies(alert -> {
                assertThat(alert.at("/metric/alertname").asText()).isEqualTo("RoceHostAtFault");
                assertThat(alert.at("/metric/host").asText()).isEqualTo(troubled.address(4));
                assertThat(alert.at("/metric/rule").asText()).isEqualTo("latency-outlier");
            });
            List<String> panels =
                    JSON.readTree(SHIPPED.resolve("dashboard.json").toFile()).findValuesAsText("expr");
            assertThat(panels).isNotEmpty();
            for (String panel : panels) {
                await(panel.replace("$host", ".*").replace("$__rate_interval", "1m"));
            }

            troubled.work(80, Rack.NOBODY);
            await("absent(ALERTS)");
            other.awaitOutput("{\"event\":\"cleared\"");
            assertThat(one.output()).doesNotContain("latency-outlier");
            assertThat(prometheus.output()).doesNotContain("Evaluating rule failed");
        }
    }

    @Test
    void promtoolAcceptsTheShippedFiles() {
        assertThat(start(
                                "promtool",
                                "check",
                                "config",
                                SHIPPED.resolve("prometheus.yml").toString())
                        .succeed())
                .contains("6 rules found");
    }
}
