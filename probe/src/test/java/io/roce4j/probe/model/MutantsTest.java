package io.roce4j.probe.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.probe.CaseResult;
import io.roce4j.probe.FuzzFailure;
import io.roce4j.probe.FuzzReport;
import io.roce4j.probe.Fuzzer;
import io.roce4j.probe.Need;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.ProbeReport;
import io.roce4j.probe.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each bug is planted alone in a fixed device, and has to be caught with no agent. */
class MutantsTest {
    private static final List<ProbeCase> CASES = Probe.standardCases();

    @TempDir
    Path directory;

    @Test
    void theDeviceWithoutABugPassesEveryCaseThatNeedsNoVerbs() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            ProbeReport report = Probe.run(device.target(), CASES);
            System.out.print(report.toText());
            assertThat(report.with(CaseResult.Outcome.FAIL)).as(report.toText()).isEmpty();
            assertThat(report.with(CaseResult.Outcome.PASS)).hasSizeGreaterThan(160);
            assertThat(report.with(CaseResult.Outcome.SKIP))
                    .allSatisfy(skipped -> assertThat(Probe.needs(skipped.probeCase(), ModelDevice.MTU))
                            .containsAnyOf(
                                    Need.AGENT,
                                    Need.EXTENDED,
                                    Need.RECEIVES,
                                    Need.COMPLETIONS,
                                    Need.START_PSN,
                                    Need.UC));
        }
    }

    @Test
    void theFuzzerFindsNothingInTheDeviceWithoutABug() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            FuzzReport report = new Fuzzer(device.target())
                    .seed(Long.getLong("roce4j.seed", 1))
                    .packets(Long.getLong("roce4j.packets", 10_000))
                    .run();
            report.saveFailures(Path.of("target", "roce-failures"));
            assertThat(report.failures()).as(report.toText()).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void theProbeCatches(Bug bug) throws IOException {
        try (ModelDevice device = new ModelDevice(directory, bug)) {
            CaseResult result = Probe.run(device.target(), Probe.select(CASES, List.of(bug.caughtBy), List.of()))
                    .results()
                    .get(0);
            assertThat(result.outcome()).isEqualTo(CaseResult.Outcome.FAIL);
            assertThat(result.message()).doesNotContain("was lost");
        }
    }

    /** The fuzzer sends a finished request nothing but ACKs, an idle requester nothing, and a QP in error no duplicate. */
    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {
                "TAKES_STALE_NAK",
                "STORES_REPEATED_RESPONSE",
                "GHOST_ACK_MOVES_PSN",
                "ANSWERS_DUPLICATES_AFTER_ERROR"
            })
    void theFuzzerCatchesAndItsScriptShowsItAgain(Bug bug) throws IOException {
        Path script = directory.resolve("failure.roce");
        try (ModelDevice device = new ModelDevice(directory, bug)) {
            Target target = device.target().without(bug.isInRequester() ? Need.RESPONDER : Need.REQUESTER);
            FuzzReport report = new Fuzzer(target)
                    .seed(1)
                    .packets(100_000)
                    .shrinkTime(Duration.ZERO)
                    .run();
            System.out.println(bug + " after " + report.packets() + " packets: " + report.failures());
            assertThat(report.failures())
                    .singleElement()
                    .extracting(FuzzFailure::kind)
                    .isNotEqualTo("hang");
            report.failures().get(0).writeScript(script);
            assertThat(new Fuzzer(target).replay(script).failures()).hasSize(1);
        }
        try (ModelDevice right = new ModelDevice(directory, null)) {
            assertThat(new Fuzzer(right.target()).replay(script).failures()).isEmpty();
        }
    }
}
