package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogType;

/** Tests of the page as a person uses it. They share one headless Chromium that can resolve no name. */
@Tag("external")
abstract class InBrowser {
    static ChromeDriver browser;

    @RegisterExtension
    static final BeforeAllCallback START = context -> context.getRoot()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(InBrowser.class, unused -> start());

    @TempDir
    Path directory;

    private static AutoCloseable start() {
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File("/usr/bin/chromedriver"))
                        .build(),
                new ChromeOptions()
                        .setBinary("/usr/bin/chromium")
                        .addArguments(
                                "--headless=new",
                                "--no-sandbox",
                                "--disable-dev-shm-usage",
                                "--disable-smooth-scrolling",
                                "--window-size=1440,1000",
                                "--host-resolver-rules=MAP * ~NOTFOUND"));
        return browser::quit;
    }

    @BeforeEach
    void useALightDesktop() {
        useScheme("light");
        browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    }

    @AfterEach
    void nothingWentWrongOrWasFetched() {
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
        assertThat(run("return performance.getEntriesByType('resource').length"))
                .isEqualTo(0L);
    }

    static void useScheme(String scheme) {
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    void open(Path capture) throws IOException {
        show(Pages.write(capture, directory));
    }

    void openSample(String name) throws IOException {
        open(Pages.sample(name));
    }

    static void show(Path page) {
        browser.get(page.toUri().toString());
        awaitPaint();
    }

    /** Plots are drawn once the layout has given them a width. */
    static void awaitPaint() {
        browser.executeAsyncScript("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))");
    }

    static Object run(String script, Object... arguments) {
        return browser.executeScript(script, arguments);
    }

    static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    static WebElement find(String selector, String text) {
        Object found = run(
                "return [...document.querySelectorAll(arguments[0])].find(e => e.textContent.startsWith(arguments[1]))",
                selector,
                text);
        assertThat(found).as("%s that starts with '%s'", selector, text).isNotNull();
        return (WebElement) found;
    }

    static WebElement centred(WebElement element) {
        run("arguments[0].scrollIntoView({block: 'center'})", element);
        return element;
    }

    static void click(String selector, String text) {
        centred(find(selector, text)).click();
        awaitPaint();
    }

    static void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
        awaitPaint();
    }

    static WebElement focused() {
        return browser.switchTo().activeElement();
    }

    static List<String> strings(String script, Object... arguments) {
        return ((List<?>) run(script, arguments)).stream().map(String::valueOf).toList();
    }

    /** Of those elements that are displayed, with single spaces. */
    static List<String> texts(String selector) {
        return strings("""
                return [...document.querySelectorAll(arguments[0])]
                    .filter(e => e.checkVisibility()).map(e => e.innerText.replace(/\\s+/g, ' ').trim())""", selector);
    }

    static String text(String selector) {
        return String.join(" ", texts(selector));
    }

    /** Each by the address of its side A. */
    static List<String> listedConnections() {
        return texts("[aria-label=Connections] td:nth-child(4)").stream()
                .map(side -> side.split(" ")[0])
                .toList();
    }
}
