package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** One part of the page does not contradict another. */
class AgreementTest extends InBrowser {
    private static final String WORST = "[aria-label=Connections] td:nth-child(2)";

    @Test
    void aStormAndTheConnectionThatItHeldUpLeadToEachOther() throws IOException {
        open(Pages.situation("fabric/pause-storm"));
        assertThat(text("#verdict")).contains("work failed");
        assertThat(texts(WORST)).containsExactly("error");
        click("#finding .named a", "#1");
        assertThat(focused().getText()).startsWith("Connection 1");
        click("#connection > p a", "pfc-storm");
        assertThat(focused().getText()).startsWith("pfc-storm");
    }

    @Test
    void theConnectionThatASlowHostAnswersComesFirstAndIsNotClean() throws IOException {
        open(Pages.situation("fabric/slow-rank"));
        assertThat(texts(WORST)).startsWith("warning").containsOnlyOnce("warning");
        assertThat(text("#connection h3")).containsPattern("\u21c4 10\\.72\\.7\\.1 ");
        assertThat(text("#connection > p")).contains("latency-outlier");
        find("#filter-rule option", "latency-outlier").click();
        assertThat(listedConnections()).containsExactly("10.72.6.1");
    }

    @Test
    void aSilentHostRanksAboveThePeerThatWaitsForIt() throws IOException {
        open(Pages.situation("silence/one-peer-is-a-black-hole"));
        assertThat(texts("[aria-label^=Hosts] td:first-child"))
                .containsExactly("10.99.2.2", "10.99.1.121", "10.99.3.171");
        assertThat(text("[aria-label^=Hosts] thead")).contains("Silent on");
    }

    @Test
    void sentencesAndTablesWriteNumbersAlike() throws IOException {
        open(Pages.situation("fabric/slow-rank"));
        assertThat(text("#finding article > p")).contains(" 60 us,");
        assertThat(texts("[aria-label^=Hosts] tr:first-child td")).contains("60 us");
        assertThat(texts("[aria-label=Connections] td")).contains("35.7 Mb/s");
        for (Path capture : List.of(Pages.situation("fabric/pause-storm"), Pages.sample("nvme-over-fabrics"))) {
            open(capture);
            assertThat(text("header, main")).doesNotContainPattern("\u00b5s|bit/s|\\d,\\d{3}");
        }
    }
}
