package io.roce4j.probe.internal.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Violation;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class WatchdogTest {
    @Test
    void anEndlessLoopIsAHang() {
        AtomicBoolean released = new AtomicBoolean();
        try (Watchdog watchdog = new Watchdog(Duration.ofMillis(100))) {
            assertThatThrownBy(() -> watchdog.run(() -> {
                        while (!released.get()) {
                            Thread.onSpinWait();
                        }
                    }))
                    .isInstanceOfSatisfying(
                            Violation.class,
                            violation -> assertThat(violation.harm).isEqualTo(Harm.HANG));
        } finally {
            released.set(true);
        }
    }

    @Test
    void anErrorIsReportedWithItsPlace() {
        try (Watchdog watchdog = new Watchdog(Duration.ofSeconds(60))) {
            assertThatThrownBy(() -> watchdog.run(() -> {
                        throw new StackOverflowError();
                    }))
                    .isInstanceOf(Violation.class)
                    .hasMessageContaining("StackOverflowError at io.roce4j");
        }
    }
}
