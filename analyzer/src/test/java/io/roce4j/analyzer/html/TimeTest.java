package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class TimeTest extends InBrowser {
    @Test
    void theFirstScreenSaysWhetherItIsTheNetwork() throws IOException {
        openSample("lossy-link");
        assertThat(text("#time p")).startsWith("Is it the network? Yes. Connection #1, from 198.51.100.11");
        assertThat(run("return document.querySelector('.time-legend').getBoundingClientRect().bottom < innerHeight"))
                .isEqualTo(true);
        String loss = texts(".time-legend li").get(3);
        assertThat(loss).startsWith("recovering from loss ");
        Number drawn = (Number) run("""
                const bar = document.querySelector('#time .time-bar');
                return Math.round(100 * bar.children[3].offsetWidth / bar.offsetWidth)""");
        assertThat(loss).endsWith(" " + drawn + "%");
        assertThat(text("[aria-label='Where its time went'] tbody"))
                .startsWith("A ")
                .contains(drawn + "%");
    }

    @Test
    void hostsAndPlotsOpenByKeyboard() throws IOException {
        openSample("rnr-recovered");
        assertThat(text("#time p")).contains("a receiver posts its buffers late");
        find("#time summary").sendKeys(Keys.ENTER);
        awaitPaint();
        awaitPaint();
        assertThat(texts("[aria-label='Time by host'] td:first-child")).containsExactly("198.51.100.11");
        // Both SENDs of the recording wait together.
        find("[aria-label='Plot: Operations outstanding']").sendKeys(Keys.HOME, Keys.RIGHT, Keys.RIGHT);
        assertThat(text("#time output")).endsWith(": 2");
    }
}
