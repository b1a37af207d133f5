package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HtmlReportTest {
    @TempDir
    Path directory;

    private static JsonNode dataOf(String page) throws IOException {
        String start = "type=\"application/json\">";
        return new ObjectMapper().readTree(page.substring(page.indexOf(start) + start.length()));
    }

    @Test
    void staysUnderTenMegabytesAndSaysWhatItLeftOut() throws IOException {
        Path file = Pages.write(Pages.troubledCapture(directory, 1100, "x"), "large", directory);
        String page = Files.readString(file);
        assertThat(Files.size(file)).isBetween(5_000_000L, 10_000_000L);
        assertThat(page)
                .contains("1,000 of 1,100 connections in its table", "ladders of those findings", "of 26,400 frames");
        assertThat(dataOf(page).get("connections")).isNotEmpty();
    }

    @Test
    void plotsCountEachPayloadByteAndMarkOnce() throws IOException {
        JsonNode data =
                dataOf(Files.readString(Pages.write(Pages.troubledCapture(directory, 2, "x"), "small", directory)));
        assertThat(sum(data.at("/timeline/forward"))).isEqualTo(2 * 8 * 4096);
        assertThat(sum(data.at("/timeline/ecn"))).isEqualTo(16);
        assertThat(sum(data.at("/timeline/cnp"))).isEqualTo(16);
        JsonNode psns = data.get("connections").elements().next().at("/psns/0");
        assertThat(psns.get("request")).hasSize(8);
        assertThat(psns.get("reply")).hasSize(7);
        assertThat(psns.at("/nak/0/1").asInt()).isEqualTo(7);
    }

    @Test
    void aPsnPlotRunsOnThroughTheWrap() throws IOException {
        JsonNode data = dataOf(Files.readString(Pages.write(Pages.sample("rc-psn-wrap"), "wrap", directory)));
        JsonNode psns = data.get("connections").elements().next().at("/psns/0");
        long last =
                psns.get("request").get(psns.get("request").size() - 1).get(1).asLong();
        assertThat(last).isBetween((1L << 24) - psns.get("first").asLong(), 1000L);
    }

    private static long sum(JsonNode numbers) {
        return numbers.valueStream().mapToLong(JsonNode::asLong).sum();
    }
}
