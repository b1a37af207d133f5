package io.roce4j.lab.layer;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.lab.Lab;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gives the layer to roce in a jar, in a JVM that does not have it otherwise. */
class RpingLayerTest {
    private static final String CAPTURE =
            Lab.ROOT.resolve("samples/captures/cm-rping.pcap").toString();

    // As cm-rping.txt has them.
    private static final int PINGS = 4;
    private static final int SIZE = 2562;

    @TempDir
    static Path directory;

    private static String jar;

    @BeforeAll
    static void pack() {
        jar = directory.resolve("rping.jar").toString();
        String classes = Lab.ROOT.resolve("samples/target/classes").toString();
        int status = ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(
                        System.out,
                        System.err,
                        "cf",
                        jar,
                        "-C",
                        classes,
                        "io/roce4j/samples/layer",
                        "-C",
                        classes,
                        "META-INF/services");
        assertThat(status).isZero();
    }

    @Test
    void eachPingIsTwoOffers() throws Exception {
        JsonNode report = new ObjectMapper()
                .readTree(roce(0, "analyze", "--json", "--fail-on", "warning", "--plugin", jar, CAPTURE));
        JsonNode queue = report.at("/commands/queues/0");
        assertThat(queue.get("protocol").asText()).isEqualTo("rping");
        assertThat(queue.at("/kinds/0/succeeded").asInt()).isEqualTo(2 * PINGS);
        assertThat(queue.at("/kinds/0/maxSize").asInt()).isEqualTo(SIZE);
        assertThat(queue.get("unmatched").asInt()).isZero();
    }

    @Test
    void everyReadAndWriteNamesItsOffer() throws Exception {
        assertThat(roce(0, "dissect", "--plugin", jar, CAPTURE, "-Y", "infiniband.reth")
                        .lines())
                .hasSize(2 * PINGS)
                .allMatch(line -> line.matches(".*\\| rping Offer of frame \\d+, offset 0"));
    }

    @Test
    void aFileThatIsNoPluginIsRefused() throws Exception {
        assertThat(roce(2, "analyze", "--plugin", CAPTURE, CAPTURE))
                .contains("META-INF/services/" + UpperLayer.class.getName())
                .hasLineCount(1);
    }

    private static String roce(int status, String... arguments) throws IOException, InterruptedException {
        List<String> entries =
                new ArrayList<>(List.of(System.getProperty("java.class.path").split(":")));
        entries.removeIf(
                entry -> Path.of(entry).startsWith(Lab.ROOT.resolve("samples").normalize()));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-Dsun.misc.unsafe.memory.access=allow",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                String.join(":", entries),
                "io.roce4j.cli.Main"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(status);
        return output;
    }
}
