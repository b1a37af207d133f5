package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Finding one's way: the filter, addresses, and pages with many connections. */
class NavigationTest extends InBrowser {
    private static List<String> filter(String words) {
        find("#filter-text").sendKeys(Keys.chord(Keys.CONTROL, "a"), Keys.DELETE, words);
        return listedConnections();
    }

    @Test
    void theFilterTakesAnAddressOrAQpInEitherBase() throws IOException {
        open(Pages.troubledCapture(directory, 12, "x"));
        assertThat(filter("10.1.0.1")).containsExactly("10.1.0.1");
        assertThat(filter("0X6A")).containsExactly("10.1.0.7");
        assertThat(filter("QP 106")).containsExactly("10.1.0.7");
        assertThat(text("[aria-label=Connections] tbody")).contains("QP 106 (0x6a)");
        assertThat(texts("[aria-label=Findings] td:nth-child(3)"))
                .isNotEmpty()
                .allMatch(cell -> cell.contains(" 10.1.0.7 "));
        assertThat(text("#connection h3")).contains("10.1.0.7 ");
        assertThat(filter("106 10.1.0.8")).isEmpty();
        assertThat(text("#filter-status")).startsWith("0 of 12 connections");
        click("#filter button", "Clear");
        assertThat(listedConnections()).hasSize(12);
    }

    @Test
    void theFilterTakesARuleOrASeverity() throws IOException {
        openSample("peer-silent");
        String rules = "[aria-label=Findings] td:first-child";
        assertThat(texts(rules)).contains("unanswered", "retransmission");
        find("#filter-severity option", "error").click();
        assertThat(texts(rules)).containsExactly("unanswered");
        click("#filter button", "Clear");
        find("#filter-rule option", "retransmission").click();
        browser.navigate().refresh();
        assertThat(texts(rules)).containsExactly("retransmission");
        assertThat(text("#finding h3")).startsWith("retransmission");
    }

    @Test
    void aChoiceOutlastsReloadAndBack() throws IOException {
        openSample("lossy-link");
        click("[aria-label=Findings] a", "retransmission");
        browser.navigate().refresh();
        assertThat(text("#finding h3")).startsWith("retransmission");
        click("#finding .occurrences a", "frame 275");
        click("#finding .step", "#276");
        browser.navigate().refresh();
        assertThat(text("#finding .step[aria-current]")).startsWith("#276 ");
        for (int steps = 0; steps < 3; steps++) {
            browser.navigate().back();
        }
        awaitPaint();
        assertThat(text("#finding h3")).startsWith("nak-sequence");
    }

    @Test
    void aFrameInASentenceIsALink() throws IOException {
        openSample("lossy-link");
        click("#finding article p a", "frame 4");
        assertThat(focused().getText()).startsWith("#4").contains("SEND First");
        click("#verdict-reason a", "Frame 8");
        assertThat(focused().getText()).startsWith("#8").contains("NAK");
    }

    @Test
    void anAddressCanBeTypedAndAWrongOneIsExplained() throws IOException {
        String page = Pages.write(Pages.sample("lossy-link"), directory).toUri().toString();
        browser.get(page + "#frame=300");
        assertThat(text("#connection .step[aria-current]")).startsWith("#300 ");
        browser.get(page + "#frame=391");
        assertThat(text("#frame")).contains("The capture has 390 frames");
        browser.get(page + "#finding=99");
        assertThat(text("#finding")).contains("no finding 99");
    }

    @Test
    void aTableSortsByNumber() throws IOException {
        openSample("nvme-over-fabrics");
        click("[aria-label=Connections] th", "Packets");
        assertThat(texts("[aria-label=Connections] td:nth-child(7)").stream()
                        .map(Long::valueOf)
                        .toList())
                .hasSizeGreaterThan(1)
                .isSortedAccordingTo(Comparator.reverseOrder());
    }

    @Test
    void eachOf256ConnectionsHasItsFiguresPlotsAndPackets() throws IOException {
        open(Pages.troubledCapture(directory, 256, "x"));
        click("[aria-label=Connections] td", "10.1.0.41 ");
        assertThat(text("#connection")).contains("10.1.0.41 ", "WRITE from A 7 1 0", "PSNs of requests from A");
        assertThat(strings("""
                return rows.filter(({id}) => !stored('connection', id) || !stored('plots', id) || stored('packets', id)?.length !== 24)
                    .map(row => row.id)""")).isEmpty();
        assertThat(listedConnections()).hasSize(256);
    }

    @Test
    void aConnectionThatWasLeftOutSaysHowToGetItsPage() throws IOException {
        Path capture = Pages.troubledCapture(directory, 2100, "x");
        Path full = Pages.write(capture, directory);
        assertThat(Files.size(full)).isLessThan(10_000_000);
        show(full);
        filter("10.1.8.100");
        int id =
                Integer.parseInt(text("[aria-label=Connections] td:first-child").substring(1));
        assertThat(text("#connection")).contains("WRITE from A 7 1 0", "--html-connection " + id);
        assertThat(text("#left-out")).contains("2,000 of 2,100 connections' plots");

        show(Pages.write(capture, "one", new HtmlReport.Contents(true, List.of(id)), directory));
        assertThat(text("#connection")).contains("10.1.8.100 ", "PSNs of requests from A");
        assertThat(text("#finding .at-fault")).contains("#50398 ", "culprit");
    }
}
