package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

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
        // Its own finding, and the incast of all twelve.
        assertThat(texts("[aria-label=Findings] td:nth-child(3)"))
                .satisfiesExactly(
                        own -> assertThat(own).contains(" 10.1.0.7 "),
                        shared -> assertThat(shared).endsWith(" and 7 more"));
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
        click("[aria-label=Findings] a", "nak-sequence");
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
    void backReturnsToThePlaceAndTheChoices() throws IOException {
        open(Pages.troubledCapture(directory, 12, "x"));
        click("[aria-label=Findings] tr:nth-child(3) a", "");
        click("#finding .step", "#");
        browser.navigate().back();
        browser.navigate().back();
        WebElement link = centred(find("[aria-label=Connections] tr:nth-child(7) a"));
        List<Object> before = List.of(run("return scrollY"), text("#finding h3"), text("#connection h3"));
        link.click();
        click("#connection > p a", "frame");
        browser.navigate().back();
        browser.navigate().back();
        awaitPaint();
        assertThat(List.of(run("return scrollY"), text("#finding h3"), text("#connection h3")))
                .isEqualTo(before);
    }

    @Test
    void aSecondSearchShowsItsOwnResult() throws IOException {
        open(Pages.troubledCapture(directory, 12, "x"));
        filter("10.1.0.3");
        click("[aria-label=Connections] a", "#");
        filter("10.1.0.7");
        assertThat(text("#connection h3")).contains("10.1.0.7 ");
    }

    @Test
    void sortingReturnsToTheTop() throws IOException {
        open(Pages.troubledCapture(directory, 100, "x"));
        WebElement box = centred(find("[aria-label=Connections]"));
        assertThat(run("arguments[0].scrollTop = 500; return arguments[0].scrollTop", box))
                .isEqualTo(500L);
        run("const b = arguments[0].querySelector('th button'); b.focus({preventScroll: true}); b.click()", box);
        assertThat(run("return arguments[0].scrollTop", box)).isEqualTo(0L);
    }

    @Test
    void theBarLeavesALinksTargetInView() throws IOException {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 390, "height", 844, "deviceScaleFactor", 1, "mobile", false));
        openSample("lossy-link");
        click("[aria-label=Findings] a", "#1");
        assertThat(
                        run(
                                "return document.activeElement.getBoundingClientRect().top >= byId('filter').getBoundingClientRect().bottom"))
                .isEqualTo(true);
    }

    @Test
    void paperStartsWithTheChosenFindingAndOccurrence() throws IOException {
        String print =
                "dispatchEvent(new Event('beforeprint')); return [...document.querySelectorAll('#printed .card:first-child > h4, #printed .card:first-child h3')].map(e => e.textContent)";
        openSample("lossy-link");
        click("[aria-label=Findings] a", "retransmission");
        click("#finding .occurrences a", "frame 275");
        assertThat(strings(print)).contains("Around frame 275");
        open(Pages.troubledCapture(directory, 256, "x"));
        run("go({finding: findingTable.items.at(-1).number})");
        String chosen = strings("return [byId('finding').querySelector('h3').textContent]")
                .get(0);
        assertThat(strings(print)).first().isEqualTo(chosen);
    }

    @Test
    void zoomedIntoOneStepTheAxisStillHoldsIt() throws IOException {
        openSample("lossy-link");
        run("timeAxis.zoom(timeOf(summary.timeline, 0.4), timeOf(summary.timeline, 0.6))");
        awaitPaint();
        assertThat(strings("""
return [...charts].map(chart => chart.plot).filter(plot => plot && plot.series[1].width === 1.5)
    .map(plot => plot.scales.y.max >= plot.data[1][0])""")).isNotEmpty().containsOnly("true");
    }

    @Test
    void aLadderMarksWhatItSkipsBeforeADisconnect() throws IOException {
        openSample("nvme-over-fabrics");
        click("[aria-label=Connections] th", "Packets");
        click("[aria-label=Connections] a", "#");
        assertThat(strings("""
return [[...document.querySelectorAll('#connection .step')].find(e => e.textContent.includes('DREQ')).previousSibling.textContent]""")).singleElement().asString().endsWith("not shown");
    }

    @Test
    void aFrameInASentenceIsALink() throws IOException {
        openSample("lossy-link");
        click("[aria-label=Findings] a", "nak-sequence");
        click("#finding article p a", "frame 4");
        assertThat(focused().getText()).startsWith("#4").contains("SEND First");
        click("#verdict-reason a", "Frame 11");
        assertThat(focused().getText()).startsWith("#11").contains("SEND First");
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
        assertThat(text("#left-out")).contains("2000 of 2100 connections' plots");

        show(Pages.write(capture, "one", new HtmlReport.Contents(true, List.of(id)), directory));
        assertThat(text("#connection")).contains("10.1.8.100 ", "PSNs of requests from A");
        assertThat(text("#finding .at-fault")).contains("#50398 ", "culprit");
    }
}
