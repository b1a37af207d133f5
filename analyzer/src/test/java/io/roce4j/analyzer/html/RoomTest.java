package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.AnalyzerOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a page draws when it cannot draw everything, and what it says of the rest. */
class RoomTest extends InBrowser {
    @Test
    void whatTheFirstRowsLeadToIsDrawnAndMarked() throws IOException {
        // The busiest sender's findings are the last of their rules.
        open(Pages.troubledCapture(directory, 400, "x", 16));
        assertThat(texts("[aria-label^=Hosts] td:first-child")).element(1).isEqualTo("10.1.1.150");
        click("[aria-label^=Hosts] a", "10.1.1.150");
        assertThat(text("#connection")).contains("10.1.1.150 ", "PSNs of requests from A");
        assertThat(texts("[aria-label=Connections] td:last-child")).containsExactly("plots, ladder");
        assertThat(texts("[aria-label=Findings] td:last-child"))
                .contains("ladder")
                .containsOnly("ladder");
        assertThat(text("#finding .at-fault")).contains("culprit");

        run("go({filter: '10.1.1.140'})");
        click("[aria-label=Findings] a", "nak-remote-access");
        assertThat(texts("[aria-label=Findings] [aria-current] td")).last().isEqualTo("");
        String id = text("[aria-label=Connections] td:first-child").substring(1);
        assertThat(text("#finding")).contains("--html-connection " + id);
    }

    @Test
    void aSmallPageDoesNotPleadLackOfRoom() throws IOException {
        openSample("perftest-write-bw");
        run("go({frame: 1})");
        assertThat(text("#frame"))
                .contains("not near a finding", "roce dissect")
                .doesNotContain("room");
    }

    @Test
    void aListOfOperationsDoesNotSwellThePage() throws IOException {
        Path capture = Pages.troubledCapture(directory, 1, "x", 6000);
        HtmlReport.Contents all = new HtmlReport.Contents(true, List.of());
        Path page = Pages.write(capture, "x", all, new AnalyzerOptions().listOperations(true), directory);
        assertThat(Files.size(page))
                .isLessThan(Files.size(Pages.write(capture, directory)) + 2 * Limits.TEXT_CHARACTERS);
        show(page);
        assertThat(text("#connection")).contains("WRITE from A 5999 1 0");
    }
}
