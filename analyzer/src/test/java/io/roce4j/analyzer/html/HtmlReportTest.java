package io.roce4j.analyzer.html;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The data in a page, without a browser. */
class HtmlReportTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HtmlReport.Contents NO_PAYLOAD = new HtmlReport.Contents(false, List.of());

    @TempDir
    Path directory;

    private static List<JsonNode> stored(Path file, String kind) throws IOException {
        String page = Files.readString(file);
        String start = "type=\"application/json\">";
        List<JsonNode> values = new ArrayList<>();
        for (JsonNode block : JSON.readTree(page.substring(page.indexOf(start) + start.length()))) {
            if (block.get("kind").asText().equals(kind)) {
                JSON.readTree(new GZIPInputStream(
                                new ByteArrayInputStream(block.get("gzip").binaryValue())))
                        .forEach(values::add);
            }
        }
        return values;
    }

    private static long sum(JsonNode numbers) {
        return numbers.valueStream().mapToLong(JsonNode::asLong).sum();
    }

    private static String framesAsText(Path page) throws IOException {
        StringBuilder all = new StringBuilder();
        for (JsonNode frame : stored(page, "frame")) {
            all.append(frame).append(new String(frame.get("bytes").binaryValue(), ISO_8859_1));
        }
        return all.toString();
    }

    @Test
    void staysUnderTenMegabytesWithPayloadThatDoesNotPack() throws IOException {
        String noise = new Random(1)
                .ints(4096, 1, 128)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        Path page = Pages.write(Pages.troubledCapture(directory, 2100, noise), directory);
        assertThat(Files.size(page)).isLessThan(10_000_000L);
        assertThat(page).content().contains("of 50400 frames");
        assertThat(stored(page, "connection")).hasSize(2100).noneMatch(connection -> connection.has("aliases"));
    }

    @Test
    void plotsCountEachPayloadByteAndMarkOnce() throws IOException {
        Path page = Pages.write(Pages.troubledCapture(directory, 2, "x"), directory);
        JsonNode sums = stored(page, "summary").get(0).at("/timeline/sums");
        assertThat(sum(sums.get("forward"))).isEqualTo(2 * 8 * 4096);
        assertThat(sum(sums.get("ecn"))).isEqualTo(16);
        assertThat(sum(sums.get("cnp"))).isEqualTo(16);
        JsonNode psns = stored(page, "plots").get(0).at("/psns/0");
        assertThat(psns.at("/request/values")).hasSize(8);
        assertThat(psns.at("/reply/values")).hasSize(7);
        assertThat(sum(psns.at("/nak/values"))).isEqualTo(7);
    }

    @Test
    void throughputIsWhatOperationsMovedWhereverTheLossWas() throws IOException {
        for (String sample : List.of(
                "lossy-link",
                "lost-ack",
                "lost-request",
                "lost-request-seen-at-responder",
                "lost-read-response",
                "rc-psn-wrap")) {
            Path page = Pages.write(Pages.sample(sample), directory);
            JsonNode sums = stored(page, "plots").get(0).at("/timeline/sums");
            long moved = stored(page, "connection").get(0).findValues("operations").stream()
                    .flatMap(JsonNode::valueStream)
                    .filter(each -> !each.get("kind").asText().equals("atomic"))
                    .mapToLong(each -> each.get("bytes").asLong())
                    .sum();
            assertThat(sum(sums.path("forward")) + sum(sums.path("backward")))
                    .as(sample)
                    .isPositive()
                    .isEqualTo(moved);
        }
    }

    @Test
    void aPsnPlotRunsOnThroughTheWrap() throws IOException {
        JsonNode steps = stored(Pages.write(Pages.sample("rc-psn-wrap"), directory), "plots")
                .get(0)
                .at("/psns/0/request/values");
        assertThat(steps.get(0).asLong()).isLessThan(1 << 24);
        assertThat(sum(steps)).isBetween(1L << 24, (1L << 24) + 1000);
    }

    @Test
    void payloadCanBeLeftOut() throws IOException {
        Path capture = Pages.troubledCapture(directory, 1, "secret");
        String hex = HexFormat.of().formatHex("secret".getBytes(ISO_8859_1));
        assertThat(framesAsText(Pages.write(capture, directory))).contains("secret", hex);
        assertThat(framesAsText(Pages.write(capture, "bare", NO_PAYLOAD, directory)))
                .contains("R_Key")
                .doesNotContain("secret", hex);
    }

    @Test
    void soCanPrivateDataAndWhatAStorageProtocolNames() throws IOException {
        Path capture = Pages.sample("nvme-over-fabrics");
        assertThat(framesAsText(Pages.write(capture, directory))).contains("nqn.", "Private data");
        Path bare = Pages.write(capture, "bare", NO_PAYLOAD, directory);
        assertThat(framesAsText(bare)).contains("CM REQ").doesNotContain("nqn.", "Private data");
        // The subsystem's name, which the Connect command carries.
        assertThat(stored(Pages.write(capture, directory), "storage").toString())
                .contains("disk4425");
        assertThat(bare).content().doesNotContain("disk4425");
        for (String kind : List.of("summary", "row", "connection", "plots", "finding", "ladders", "storage", "frame")) {
            assertThat(stored(bare, kind).toString()).as(kind).doesNotContain("disk4425");
        }
    }

    @Test
    void anUnknownConnectionIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        Pages.write(Pages.sample("uc"), "uc", new HtmlReport.Contents(true, List.of(77)), directory))
                .withMessageContaining("no connection 77");
    }
}
