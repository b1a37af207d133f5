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
import io.roce4j.probe.internal.script.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Real designs are partial. Each lack is reported once, and accepted by the option that the report names. */
class PartialDeviceTest {
    private static final List<ProbeCase> CASES = Probe.standardCases();
    private static final int SCREEN = 24;

    @TempDir
    Path directory;

    private static List<String> failures(ProbeReport report) {
        return report.with(CaseResult.Outcome.FAIL).stream()
                .map(result -> result.probeCase().name())
                .toList();
    }

    private static Target withNoOptions(ModelDevice device) {
        return Target.withQueuePair(
                        ModelDevice.PROBE,
                        ModelDevice.OWN,
                        ModelDevice.QP,
                        ModelDevice.FIRST_PSN,
                        ModelDevice.KEY,
                        ModelDevice.ADDRESS)
                .simulatedAt(device.socket)
                .mtu(ModelDevice.MTU);
    }

    /** Without NAKs nothing shows that a SEND or an immediate was understood, since the model has no receives, and its timer is slower than the timeout. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            read atomic send immediate | false |
            read atomic send immediate | true  |
            read                       | true  |
            empty                      | false |
            empty                      | true  |
            padding                    | false |
            retransmission             | false |
            naks                       | false | send immediate retransmission
            msn                        | false |
            icrc                       | false |
            responder                  | false |
            read atomic send immediate empty padding retransmission naks msn icrc | false |
            """)
    void aLackIsReportedOnceOnOneScreenAndThenAccepted(String names, boolean refuses, String hidden)
            throws IOException {
        List<Need> lacks = Stream.of(names.split(" "))
                .map(name -> Need.valueOf(name.toUpperCase(Locale.ROOT)))
                .toList();
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.lacks.addAll(lacks);
            device.refusesWhatItLacks = refuses;
            ProbeReport report = Probe.run(withNoOptions(device), CASES);
            System.out.print(report.toText());

            assertThat(failures(report))
                    .as(report.toText())
                    .containsAll(
                            lacks.stream().map(need -> "lacks/" + need.id()).toList())
                    .isSubsetOf(Stream.of((names + " " + hidden).split(" "))
                            .map(name -> "lacks/" + name)
                            .toList());
            assertThat(report.surprises()).isNotEmpty();
            assertThat(report.toText().lines()).hasSizeLessThanOrEqualTo(SCREEN);

            Target declared = device.target();
            Stream.of(report.toText()
                            .replaceFirst("(?s).*--without (\\S+).*", "$1")
                            .split(","))
                    .forEach(name -> declared.without(Need.valueOf(name.toUpperCase(Locale.ROOT))));
            ProbeReport accepted = Probe.run(declared, CASES);
            FuzzReport fuzzed = new Fuzzer(declared).seed(1).packets(1500).run();

            assertThat(failures(accepted)).as(accepted.toText()).isEmpty();
            assertThat(accepted.with(CaseResult.Outcome.PASS)).hasSizeGreaterThan(15);
            assertThat(fuzzed.failures()).as(fuzzed.toText()).isEmpty();
        }
    }

    @Test
    void aListOfExpectedFailuresFromBeforeLacksWereFoundStillAcceptsTheRun() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.lacks.add(Need.MSN);
            ProbeReport report = Probe.run(
                    device.target(),
                    Probe.select(CASES, List.of("atomic/fetch-add", "psn/gap", "write/only"), List.of()));
            report.expectFailures(
                    Probe.select(CASES, Files.writeString(directory.resolve("known"), "atomic/fetch-add\n")));

            assertThat(failures(report)).containsExactly("lacks/msn");
            assertThat(report.surprises()).isEmpty();
        }
    }

    @Test
    void aBenchThatShowsMemoryHasTheDataOfAWriteOnlyDeviceChecked() throws IOException {
        List<ProbeCase> cases = Probe.select(CASES, List.of("write/three-packets"), List.of());
        try (ModelDevice device = new ModelDevice(directory, Bug.DROPS_WRITE_MIDDLE)) {
            device.lacks.add(Need.READ);
            assertThat(Probe.run(device.target().without(Need.READ), cases).toText())
                    .contains("memory was not judged", "1 passed");

            device.abilities = "reset,memory";
            assertThat(Probe.run(device.target().without(Need.READ), cases).toText())
                    .contains("FAIL write/three-packets: memory has");
            assertThat(new Fuzzer(device.target().without(Need.READ))
                            .seed(1)
                            .run()
                            .failures())
                    .extracting(FuzzFailure::kind)
                    .containsExactly("memory-changed");
        }
    }

    @Test
    void aFullBenchRunsTheCasesOfTheWrapSendAndUcWithoutAnAgent() throws IOException {
        try (FullBench bench = new FullBench(directory)) {
            ProbeReport report = Probe.run(bench.target().without(Need.AGENT), CASES);
            FuzzReport fuzzed = new Fuzzer(bench.target()).seed(1).packets(2000).run();
            System.out.print(report.toText());

            assertThat(failures(report)).as(report.toText()).isEmpty();
            assertThat(report.with(CaseResult.Outcome.PASS))
                    .extracting(result -> result.probeCase().name())
                    .contains(
                            "psn/wrap-in-write",
                            "requester/wrap-go-back",
                            "send/three-packets",
                            "uc/gap-inside-send",
                            "requester/ghost-ack");
            assertThat(fuzzed.failures()).as(fuzzed.toText()).isEmpty();
        }
    }

    /** Commit f4a4362 found each bug and saved these files. */
    @ParameterizedTest
    @EnumSource(
            names = {
                "TAKES_GHOST_ACK",
                "RETRIES_FOR_EVER",
                "RANGE_OFF_BY_ONE",
                "IGNORES_ICRC",
                "RUNS_DUPLICATE_ATOMIC",
                "STORES_PAD",
                "SKIPS_RNR_WAIT"
            })
    void aSequenceThatAReleaseSavedStillShowsItsBugAndNoOther(Bug bug) throws Exception {
        for (String form : List.of(".roce", ".json")) {
            Path file = Path.of(Probe.class
                    .getResource("released/bugs/" + Value.nameOf(bug) + form)
                    .toURI());
            for (Bug planted : Arrays.asList(bug, null)) {
                try (ModelDevice device = new ModelDevice(directory, planted)) {
                    assertThat(new Fuzzer(device.target()).replay(file).failures())
                            .hasSize(planted == null ? 0 : 1);
                }
            }
        }
    }
}
