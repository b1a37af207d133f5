package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class StorageTest extends InBrowser {
    @Test
    void aSlowCommandLeadsToItsLadder() throws IOException {
        openSample("nvme-over-fabrics");
        // By tshark's time stamps, frame 148 comes 9.23 ms after frame 137.
        assertThat(texts("[aria-label='Slowest commands'] tbody tr").get(1))
                .startsWith("frame 137 #2 Write (namespace 1, LBA 0, 64 blocks) 9.23 ms");
        click("[aria-label='Slowest commands'] a", "frame 137");
        assertThat(focused().getText()).contains("nvme Write (namespace 1, LBA 0, 64 blocks)", "RC SEND Only");
        assertThat(texts("#connection .step"))
                .anyMatch(step -> step.contains("data of the Write in #137 RC READ Request"))
                .anyMatch(step -> step.startsWith("#148 ") && step.contains("Write of #137: done after 9.23 ms"));
    }

    @Test
    void latencyIsPlottedForTheConnectionsThatPassTheFilter() throws IOException {
        openSample("nvme-over-fabrics");
        assertThat(texts("#latency label")).contains("Identify");
        find("#filter-text").sendKeys("19");
        awaitPaint();
        assertThat(texts("#latency label")).containsExactly("Read", "Write", "Connect");
        assertThat(texts("[aria-label='Commands by queue'] td:first-child")).containsOnly("#2");
        find("#latency .area").sendKeys(Keys.END, Keys.ENTER);
        assertThat(focused().getText()).contains("nvme Read");
    }
}
