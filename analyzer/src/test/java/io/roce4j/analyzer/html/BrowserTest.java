package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;

/** The page as a person uses it, in headless Chromium that can resolve no name. */
@Tag("external")
class BrowserTest {
    private static ChromeDriver browser;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() {
        ChromeOptions options = new ChromeOptions()
                .setBinary("/usr/bin/chromium")
                .addArguments(
                        "--headless=new",
                        "--no-sandbox",
                        "--disable-dev-shm-usage",
                        "--window-size=1440,1000",
                        "--host-resolver-rules=MAP * ~NOTFOUND");
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File("/usr/bin/chromedriver"))
                        .build(),
                options);
        browser.manage().timeouts().implicitlyWait(Duration.ofSeconds(30));
    }

    @AfterEach
    void nothingWentWrongOrWasFetched() {
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
        assertThat(browser.executeScript("return performance.getEntriesByType('resource').length"))
                .isEqualTo(0L);
    }

    @AfterAll
    static void stop() {
        browser.quit();
    }

    private void open(Path capture, String title) throws IOException {
        browser.get(Pages.write(capture, title, directory).toUri().toString());
        find("#overall canvas");
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static List<String> texts(String selector) {
        List<?> texts = (List<?>) browser.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector);
        return texts.stream().map(String.class::cast).toList();
    }

    @Test
    void aFindingShowsItsCauseItsCulpritAndTheBytesOfAField() throws IOException {
        open(Pages.sample("write-out-of-bounds"), "refused.pcap");
        assertThat(find("article:not([hidden])").getText())
                .contains("nak-remote-access", "outside-known-range", "What to check");
        assertThat(find("#findings .culprit").getText()).contains("RC WRITE First", "va=0x10ffff9c");
        find("#findings .finding").click();
        assertThat(texts("#findings .tree button")).anyMatch(row -> row.contains("NAK, remote access error"));
        find("#findings .culprit").click();
        browser.findElement(By.xpath("//*[@id='findings']//*[@class='tree']/button[span='R_Key']"))
                .click();
        // The key that the sample's transcript posts.
        assertThat(String.join(" ", texts("#findings .bytes > mark"))).isEqualTo("00 00 17 25");
        assertThat(find("#keys").getText()).contains("1725");
    }

    @Test
    void plotsMarkRetransmissions() throws IOException {
        open(Pages.sample("lossy-link"), "lossy");
        find("#connection canvas");
        assertThat(texts("#connection .u-label")).contains("request", "reply", "resent", "NAK");
        assertThat(texts("#overall .u-label")).contains("payload", "resent");
    }

    @Test
    void theTableSortsByNumberAndChoosesAConnection() throws IOException {
        open(Pages.sample("nvme-over-fabrics"), "nvme");
        WebElement packets = browser.findElement(By.xpath("//th/button[.='Packets']"));
        packets.click();
        assertThat(texts("#connections td:nth-child(9)").stream()
                        .map(Long::valueOf)
                        .toList())
                .hasSizeGreaterThan(1)
                .isSortedAccordingTo(Comparator.reverseOrder());
        packets.click();
        assertThat(texts("#connections td:nth-child(9)").stream()
                        .map(Long::valueOf)
                        .toList())
                .isSorted();
        WebElement first = find("#connections tbody td");
        first.click();
        assertThat(find("#connection h3").getText()).startsWith("Connection " + first.getText());
    }

    @Test
    void markupInANameOrAPayloadStaysText() throws IOException {
        String markup = "</script></title><b id=injected>{{x}}\"'&amp;";
        open(Pages.troubledCapture(directory, 1, markup), markup);
        assertThat(find("#capture-name").getText()).isEqualTo(markup);
        assertThat(String.join("", texts("#findings .bytes > i:nth-of-type(even)")))
                .contains("<b id=injected>");
        assertThat(texts("#injected")).isEmpty();
        assertThat(texts("#overall .u-label")).contains("ECN marks", "CNPs");
    }

    @Test
    void aFullPageStillWorks() throws IOException {
        open(Pages.troubledCapture(directory, 1100, "x"), "full");
        find("#findings nav button:last-of-type").click();
        assertThat(find("#finding-exchange").getText()).contains("no room");
        assertThat(find("#left-out").getText()).contains("200 of");
    }

    @Test
    void everySampleOpensAndEachFindingHasItsLadder() throws IOException {
        try (Stream<Path> files = Files.list(Pages.sample("uc").getParent())) {
            for (Path capture :
                    files.filter(file -> file.toString().endsWith(".pcap")).toList()) {
                open(capture, "sample");
                Object withoutCulprit = browser.executeScript("""
                        return [...document.querySelectorAll('#findings nav button')]
                            .filter(button => (button.click(), !document.querySelector('#findings .culprit')))
                            .map(button => button.textContent)""");
                assertThat((List<?>) withoutCulprit).as("%s", capture).isEmpty();
            }
        }
    }
}
