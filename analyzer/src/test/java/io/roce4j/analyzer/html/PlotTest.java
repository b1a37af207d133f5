package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

class PlotTest extends InBrowser {
    private static List<String> timeAxes() {
        awaitPaint();
        return strings("return [...charts].map(({plot}) => `${plot.scales.x.min} to ${plot.scales.x.max}`)");
    }

    /** Clicks where a plot has drawn the point whose text ends so. */
    private static void clickPoint(String selector, String text) {
        WebElement over = centred(find(selector + " .u-over"));
        List<String> place = strings("""
                const {plot, data} = [...charts].find(chart => chart.plot.over === arguments[0]);
                const {nanos, value} = data.targets.find(target => target.text.endsWith(arguments[1]));
                const {left, top} = plot.over.getBoundingClientRect();
                return [left + plot.valToPos(nanos, 'x'), top + plot.valToPos(value ?? 0.5, 'y')].map(Math.round)""", over, text);
        new Actions(browser)
                .moveToLocation(Integer.parseInt(place.get(0)), Integer.parseInt(place.get(1)))
                .click()
                .perform();
    }

    @Test
    void throughputLeavesOutRepeatsInBothDirections() throws IOException {
        openSample("lossy-link");
        // The lengths that the sample's transcript posts.
        assertThat(texts("#connection .legend label")).contains("A to B, 86.5 kB", "B to A, 66.8 kB", "resent", "NAK");
    }

    @Test
    void aDragZoomsEveryPlotAndAButtonResetsThem() throws IOException {
        useScheme("dark");
        openSample("lossy-link");
        assertThat(text("#connection .controls")).contains("Drag across a plot");
        String whole = timeAxes().get(0);
        new Actions(browser)
                .moveToElement(centred(find("#connection .u-over")), -300, 0)
                .clickAndHold()
                .moveByOffset(100, 0)
                .moveByOffset(100, 0)
                .perform();
        WebElement selection = find("#connection .u-select");
        assertThat(selection.getSize().getWidth()).isBetween(190, 210);
        assertThat(selection.getCssValue("border-left-color")).isEqualTo("rgba(125, 178, 255, 1)");
        new Actions(browser).release().perform();
        assertThat(timeAxes()).hasSize(4).containsOnly(timeAxes().get(0)).doesNotContain(whole);
        assertThat(browser.getCurrentUrl()).doesNotContain("#");
        click("#fabric button", "Reset zoom");
        assertThat(timeAxes()).containsOnly(whole);
    }

    @Test
    void aPointLeadsToItsFrame() throws IOException {
        openSample("lossy-link");
        clickPoint("#connection [aria-label^='Plot: PSNs']", "frame 56");
        assertThat(focused().getText()).startsWith("#56").contains("READ Request", "resent");
    }

    @Test
    void aFabricComesFirstAndItsHeatMapLeadsToConnections() throws IOException {
        open(Pages.troubledCapture(directory, 8, "x"));
        assertThat(texts("h2")).startsWith("WHERE THE TIME WENT", "THE FABRIC");
        find(".heatmap .area").sendKeys(Keys.ARROW_DOWN);
        assertThat(text(".heatmap output")).startsWith("10.1.0.2 \u2192 10.0.0.1: ");
        press(Keys.ENTER);
        assertThat(listedConnections()).containsExactly("10.1.0.2");
    }

    @Test
    void theHeatMapShowsTheSlowRank() throws IOException {
        open(Pages.situation("fabric/slow-rank"));
        click(".heatmap label", "Latency");
        assertThat(text(".heatmap .scale")).endsWith("60 us");
        // The host that the situation's story names.
        assertThat(texts("[aria-label^=Hosts] tbody tr").get(0)).startsWith("10.72.7.1 latency-outlier");
        click("[aria-label^=Hosts] a", "10.72.7.1");
        assertThat(texts("[aria-label=Connections] tbody tr")).hasSize(2).allMatch(row -> row.contains("10.72.7.1 "));
    }

    @Test
    void aSideShowsItsTrafficClass() throws IOException {
        open(Pages.situation("fabric/one-sender-with-dscp-0"));
        click("[aria-label^=Hosts] a", "10.153.9.16");
        assertThat(texts("[aria-label^='What each side'] tbody tr").get(0)).contains("10.153.9.16", "DSCP 0,");
    }

    @Test
    void aMarkOnTheTimelineLeadsToTheConnectionsThatMetIt() throws IOException {
        open(Pages.troubledCapture(directory, 3, "x"));
        find("#fabric [aria-label^='Plot: Events']").sendKeys(Keys.END, Keys.ENTER);
        assertThat(listedConnections()).containsExactly("10.1.0.3");
    }

    @Test
    void soDoesAPause() throws IOException {
        open(Pages.situation("fabric/pause-storm"));
        assertThat(texts("#fabric .legend label")).contains("pauses");
        assertThat(text("[aria-label='Who sent pauses'] tbody")).startsWith("02:00:0a:67:02:58 3 ");
        find("#fabric [aria-label^='Plot: Events']").sendKeys(Keys.END, Keys.ENTER);
        assertThat(text("#filter-status")).contains("troubled at");
        // It has stood still since the storm began, 600 ms earlier.
        assertThat(listedConnections()).containsExactly("10.103.1.132");
    }
}
