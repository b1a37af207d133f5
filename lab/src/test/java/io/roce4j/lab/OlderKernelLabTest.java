package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A smoke test against Linux 6.1, whose rxe differs in many details. */
@Tag("lab")
class OlderKernelLabTest {
    @Test
    void programsAndReliableOperationsWorkBothWays() throws Exception {
        try (Lab lab = Lab.start("6.1", Node.B)) {
            assertThat(lab.guest(Node.B, "uname -r").succeed()).startsWith("6.1.");
            for (boolean weServe : new boolean[] {true, false}) {
                StockPrograms.RPING.run(lab, weServe);
                StockPrograms.WRITE_BW.run(lab, weServe);
            }
            try (Endpoint rxe = lab.endpoint(Node.B);
                    Endpoint ours = lab.endpoint(Node.HOST)) {
                Verdicts.watch(lab, lab + " operations", () -> Operations.bothWays(lab, rxe, ours, "rc", 1024, false));
            }
        }
    }
}
