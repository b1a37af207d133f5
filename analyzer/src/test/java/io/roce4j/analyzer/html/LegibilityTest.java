package io.roce4j.analyzer.html;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.print.PrintOptions;

/** The page on paper, on a phone, and by the rules of accessibility. */
class LegibilityTest extends InBrowser {
    private String printed() throws IOException, InterruptedException {
        Path pdf = Files.write(
                directory.resolve("report.pdf"),
                Base64.getDecoder().decode(browser.print(new PrintOptions()).getContent()));
        Process reader = new ProcessBuilder("pdftotext", "-layout", pdf.toString(), "-").start();
        String paper = new String(reader.getInputStream().readAllBytes(), UTF_8).replaceAll("\\s+", " ");
        assertThat(reader.waitFor()).isZero();
        return paper;
    }

    @Test
    void keysAndRangesStayWholeOnPaper() throws IOException, InterruptedException {
        openSample("nvme-over-fabrics");
        List<String> keys = texts("#keys code");
        String paper = printed();
        assertThat(keys).isNotEmpty();
        assertThat(paper.substring(paper.lastIndexOf("R_KEYS"))).contains(keys);
    }

    @Test
    void paperHasEveryFindingWhole() throws IOException, InterruptedException {
        openSample("lossy-link");
        String paper = printed();
        List<String> rules = texts("[aria-label=Findings] td:first-child");
        assertThat(rules).hasSize(3);
        for (String rule : rules) {
            click("[aria-label=Findings] a", rule);
            assertThat(paper)
                    .contains(text("#finding article > p"))
                    .contains(texts("#finding .when b").stream()
                            .map(frame -> frame + " ")
                            .toList());
            texts("#finding .occurrences a")
                    .forEach(occurrence -> assertThat(paper).contains(occurrence + " "));
        }
        // The last column of the widest tables.
        assertThat(paper)
                .contains(texts("[aria-label=Connections] td:last-child"))
                .contains("p99 max", "First refused");
    }

    @Test
    void plotsShrinkToThePaper() throws IOException {
        openSample("lossy-link");
        browser.executeCdpCommand("Emulation.setEmulatedMedia", Map.of("media", "print"));
        // Printing lays the page out anew, and runs no script that could redraw a plot.
        assertThat(strings("""
                document.body.style.width = '700px';
                return [...document.querySelectorAll('canvas')].map(e => e.getBoundingClientRect().width)""")).hasSize(4).containsOnly("700");
    }

    @Test
    void onAPhoneTheMarkedBytesAreInView() throws IOException {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 390, "height", 844, "deviceScaleFactor", 1, "mobile", false));
        openSample("write-out-of-bounds");
        click("#finding .tree button", "R_Key");
        assertThat(strings("""
                const box = document.querySelector('#finding .bytes').getBoundingClientRect();
                return [...document.querySelectorAll('#finding .bytes > mark')].filter(mark => {
                    const {left, right, top, bottom} = mark.getBoundingClientRect();
                    return left >= box.left && right <= Math.min(box.right, 390) && top >= box.top && bottom <= box.bottom;
                }).flatMap(mark => mark.textContent.split(' '))""")).containsExactly("00", "00", "17", "25");
        assertThat((Long) run("return document.documentElement.scrollWidth")).isLessThanOrEqualTo(390);
    }

    @ParameterizedTest
    @ValueSource(strings = {"light", "dark"})
    void axeFindsNothing(String scheme) throws IOException {
        useScheme(scheme);
        String axe;
        try (InputStream in = getClass().getResourceAsStream("/axe.min.js")) {
            axe = new String(in.readAllBytes(), UTF_8);
        }
        for (Path capture : List.of(
                Pages.sample("lossy-link"),
                Pages.sample("cm-rping"),
                Pages.sample("nvme-over-fabrics"),
                Pages.troubledCapture(directory, 8, "x"),
                Pages.situation("fabric/pause-storm"),
                Pages.situation("complete/ack-for-what-was-not-sent"))) {
            open(capture);
            run(axe);
            Object violations = browser.executeAsyncScript("""
                    axe.run().then(({violations}) => violations.flatMap(
                        ({id, nodes}) => nodes.slice(0, 3).map(node => `${id} at ${node.target}: ${node.failureSummary}`)))
                        .then(arguments[0])""");
            assertThat((List<?>) violations).as("%s", capture).isEmpty();
        }
    }
}
