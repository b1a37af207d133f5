package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

class KeyboardTest extends InBrowser {
    @Test
    void tabStopsOnceAtEveryPartAndLeavesThePage() throws IOException {
        open(Pages.troubledCapture(directory, 3, "x"));
        run("""
                window.stops = [];
                addEventListener('focusin', ({target}) =>
                    stops.push({target, visible: getComputedStyle(target).outlineStyle !== 'none'}));""");
        for (int presses = 0; presses == 0 || !focused().getTagName().equals("body"); presses++) {
            assertThat(presses).as("presses of Tab").isLessThan(80);
            new Actions(browser).sendKeys(Keys.TAB).perform();
        }
        assertThat(strings("return stops.filter(stop => !stop.visible).map(stop => stop.target.outerHTML)"))
                .isEmpty();
        List<String> parts = strings(
                "return [...document.querySelectorAll('[role=group]')].filter(e => e.checkVisibility()).map(e => e.ariaLabel)");
        assertThat(parts)
                .contains("Findings", "Connections", "Ladder diagram", "Heat map of senders by receivers", "R_Keys");
        assertThat(strings("return stops.flatMap(stop => stop.target.closest('[role=group]')?.ariaLabel ?? [])"))
                .isEqualTo(parts);
        assertThat(strings("""
                return [...document.querySelectorAll('a, button, select, summary, input:not([type=radio])')]
                    .filter(e => e.checkVisibility() && !e.closest('[role=group]') && !stops.some(stop => stop.target === e))
                    .map(e => e.outerHTML)""")).isEmpty();
    }

    @Test
    void aRowSwallowsNoKeyThatIsTheBrowsers() throws IOException {
        open(Pages.troubledCapture(directory, 3, "x"));
        click("[aria-label=Connections] td", "10.1.0.2");
        run(
                "window.swallowed = []; addEventListener('keydown', e => swallowed.push(e.key + ' ' + e.defaultPrevented))");
        new Actions(browser)
                .keyDown(Keys.CONTROL)
                .sendKeys("f")
                .keyUp(Keys.CONTROL)
                .sendKeys("a", Keys.TAB)
                .perform();
        assertThat(strings("return swallowed")).containsExactly("Control false", "f false", "a false", "Tab false");
    }

    @Test
    void arrowsAndEnterChooseAndSortInATable() throws IOException {
        open(Pages.troubledCapture(directory, 3, "x"));
        click("[aria-label=Connections] a", "#1");
        press(Keys.ARROW_DOWN, Keys.ENTER);
        assertThat(text("#connection h3")).contains("10.1.0.2 ");
        press(Keys.END, Keys.ENTER);
        assertThat(text("#connection h3")).contains("10.1.0.3 ");
        press(Keys.HOME, Keys.ENTER, Keys.ENTER);
        assertThat(listedConnections()).containsExactly("10.1.0.3", "10.1.0.2", "10.1.0.1");
    }

    @Test
    void arrowsWalkALadderAndAFieldTree() throws IOException {
        openSample("cm-rping");
        click("#connection .step", "#1");
        List<String> trees = new ArrayList<>();
        for (Keys key : List.of(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ARROW_UP, Keys.END)) {
            press(key);
            trees.add(find("#connection .tree").getDomAttribute("aria-label"));
        }
        assertThat(trees)
                .containsExactly("Fields of frame 2", "Fields of frame 3", "Fields of frame 2", "Fields of frame 53");
        press(Keys.TAB);
        click("#connection .tree button", "Source port");
        press(Keys.ARROW_DOWN);
        assertThat(focused().getText()).contains("Destination port", "4791");
        assertThat(text("#connection .bytes > mark")).isEqualTo("12 b7");
    }

    @Test
    void arrowsAndEnterLeadFromAPlotToAFrame() throws IOException {
        openSample("lossy-link");
        find("#connection [aria-label^='Plot: PSNs']").sendKeys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_RIGHT);
        assertThat(text("#connection output")).contains("request 15127149, frame 3");
        press(Keys.ENTER);
        assertThat(focused().getText()).startsWith("#3").contains("psn=15127149");
    }
}
