package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.transport.Counter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Droce4j.seeds=N} runs more seeds, and {@code -Droce4j.seed=N} replays one. */
class SimulationTest {
    static long[] seeds(int byDefault) {
        Long only = Long.getLong("roce4j.seed");
        return only != null
                ? new long[] {only}
                : LongStream.range(0, Integer.getInteger("roce4j.seeds", byDefault))
                        .toArray();
    }

    @Test
    void everyRunAgreesWithTheModel() {
        long[] seeds = seeds(2000);
        Map<Counter, Long> totals = new EnumMap<>(Counter.class);
        int gaveUp = 0;
        for (long seed : seeds) {
            SimulatedRun.Outcome outcome = SimulatedRun.run(seed, null);
            outcome.counters().forEach((counter, value) -> totals.merge(counter, value, Long::sum));
            gaveUp += outcome.gaveUp() ? 1 : 0;
        }
        System.out.println(seeds.length + " runs, " + gaveUp + " with retries exceeded, " + totals);
        if (seeds.length >= 1000) {
            // The model allows a connection to give up, so a transport that always did would pass without this.
            assertThat(gaveUp).isLessThan(seeds.length / 50);
            assertThat(List.of(
                            Counter.ACK_TIMEOUTS,
                            Counter.SEQUENCE_NAKS_RECEIVED,
                            Counter.IMPLIED_NAKS,
                            Counter.RNR_NAKS_RECEIVED,
                            Counter.DUPLICATE_REQUESTS,
                            Counter.ICRC_ERRORS))
                    .allSatisfy(counter -> assertThat(totals.get(counter)).isGreaterThan(seeds.length / 2));
        }
    }

    @Test
    void theAnalyzerFindsNoViolationInAnyDevicesOwnRecording(@TempDir Path directory) throws IOException {
        long packets = 0;
        List<String> violations = new ArrayList<>();
        for (long seed : seeds(300)) {
            for (Path recording : SimulatedRun.run(seed, directory).recordings()) {
                Report report = Analyzer.analyze(recording);
                packets += report.icrc().good();
                report.findings().stream()
                        .filter(finding -> finding.severity() == Severity.VIOLATION)
                        .forEach(finding -> violations.add(
                                "-Droce4j.seed=" + seed + ", " + recording.getFileName() + ": " + finding));
            }
        }
        assertThat(violations).isEmpty();
        assertThat(packets).isPositive();
    }

    @Test
    void aSeedReplaysItsRunToTheByte(@TempDir Path first, @TempDir Path second) {
        SimulatedRun.run(7, first);
        SimulatedRun.run(7, second);
        assertThat(first.resolve("1.pcapng")).hasSameBinaryContentAs(second.resolve("1.pcapng"));
        assertThat(first.resolve("1.pcapng").toFile().length()).isGreaterThan(1000);
    }
}
