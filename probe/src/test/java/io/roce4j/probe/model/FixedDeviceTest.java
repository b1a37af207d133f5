package io.roce4j.probe.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.codec.capture.CaptureReader;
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
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FixedDeviceTest {
    @TempDir
    Path directory;

    private static List<ProbeCase> cases(String... names) {
        return Probe.select(Probe.standardCases(), List.of(names), List.of());
    }

    @Test
    void aResetThatClearsMemoryIsNoFailureAndIsMentioned() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.resetClearsMemory = true;
            ProbeReport report = Probe.run(device.target(), cases("order/*-inside-write", "write/only"));
            assertThat(report.toText())
                    .contains("memory was not judged where the QP ended", "6 passed, 0 failed, 0 skipped");
        }
    }

    @Test
    void withoutAResetTheFuzzerSparesTheQp() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.abilities = "post";
            FuzzReport report =
                    new Fuzzer(device.target()).seed(2).packets(3000).run();
            assertThat(report.failures()).as(report.toText()).isEmpty();
            assertThat(report.packets()).isGreaterThanOrEqualTo(3000);
        }
    }

    @Test
    void aStoppedRunKeepsItsFailures() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, Bug.MSN_COUNTS_PACKETS)) {
            Fuzzer fuzzer =
                    new Fuzzer(device.target()).seed(1).time(Duration.ofDays(1)).failures(100);
            FuzzReport report = fuzzer.run(sent -> fuzzer.stop());
            assertThat(report.failures())
                    .singleElement()
                    .satisfies(failure -> assertThat(failure.steps()).isLessThan(4));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "-1, has a wrong ICRC. A frame of 62 bytes.",
        "24, has a wrong IPv4 header checksum",
        "37, is not UDP to port 4791",
        "33, is not from 192.0.2.2 to 192.0.2.1"
    })
    void aDamagedFrameIsNamedAndCaptured(int at, String complaint) throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.spoil = frame -> {
                frame[Math.floorMod(at, frame.length)] ^= 4;
                return frame;
            };
            Target target =
                    device.target().diagnoseIcrcWith(frame -> "A frame of " + frame.capturedLength() + " bytes.");
            ProbeReport report = Probe.run(target, cases("write/only"));
            report.saveCaptures(directory);
            assertThat(report.results().get(0).message()).contains(complaint);
            try (CaptureReader capture = CaptureReader.open(
                    directory.resolve(report.results().get(0).probeCase().name() + ".pcapng"))) {
                assertThat(capture.next() && capture.next())
                        .as("the request and its reply")
                        .isTrue();
            }
        }
    }

    /** The NAK that once served to tell is answered by this design whether or not it took the ACK. */
    @ParameterizedTest
    @CsvSource({"TAKES_GHOST_ACK, requester/ghost-ack", "TAKES_DAMAGED_ACK, requester/damaged-ack"})
    void aDesignThatTakesAnyAckFailsOrIsSaidToBeUntold(Bug bug, String name) throws IOException {
        try (ModelDevice device = new ModelDevice(directory, bug)) {
            device.rewindsOnAnyNak = true;
            assertThat(Probe.run(device.target(), cases(name)).results())
                    .singleElement()
                    .asString()
                    .startsWith("FAIL " + name);
            assertThat(Probe.run(device.untimed(), cases(name)).results())
                    .singleElement()
                    .asString()
                    .startsWith("SKIP " + name + ": cannot tell");
            assertThat(Probe.run(device.untimed().timeout(Duration.ofMillis(3)), cases(name))
                            .results())
                    .as("a timer that shows within the timeout")
                    .singleElement()
                    .asString()
                    .startsWith("FAIL " + name);
        }
    }

    @Test
    void aTimerThatNobodyStatedDoesNotPassForTheAnswerToANak() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, Bug.IGNORES_SEQUENCE_NAK)) {
            assertThat(Probe.run(device.untimed().timeout(Duration.ofMillis(3)), cases("requester/sequence-nak"))
                            .results())
                    .singleElement()
                    .asString()
                    .startsWith("FAIL requester/sequence-nak");
        }
    }

    @Test
    void aDeviceMayRefuseRequestsAfterAFatalNak() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.refusesPostsAfterError = true;
            FuzzReport fuzzed = new Fuzzer(device.target().without(Need.RESPONDER))
                    .seed(1)
                    .packets(2000)
                    .run();

            assertThat(fuzzed.failures()).as(fuzzed.toText()).isEmpty();
            assertThat(Probe.run(device.target(), cases("requester/access-nak", "requester/fatal-nak-between"))
                            .toText())
                    .contains("2 passed");
        }
    }

    @Test
    void aRequesterMayHaveItsKeyAndAddressWiredIn() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            device.wiredIn = Map.of("rkey", "77", "va", "4096");
            List<ProbeCase> cases = cases("requester/write*", "requester/go-back-n", "requester/gap-in-read");

            assertThat(Probe.run(device.target(), cases).toText())
                    .contains(
                            "va is 0x1000, not 0x20000010", "--post-va and --post-rkey", "more failed in the same way")
                    .containsOnlyOnce("FAIL");
            assertThat(Probe.run(device.target().postKey(77).postAddress(4096), cases)
                            .toText())
                    .contains(cases.size() + " passed");
        }
    }

    @Test
    void aFailureNamesItsFieldAndItsTime() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, Bug.ADDS_IN_COMPARE_FIELD)) {
            ProbeReport report = Probe.run(device.target(), cases("requester/fetch-add"));
            long failedAt = new ObjectMapper()
                    .readTree(report.toJson())
                    .at("/cases/0/simulationNanos")
                    .asLong();

            assertThat(report.toText())
                    .contains(
                            ": add is 0x0, not 0x102030405060708",
                            "add 0x0, compare 0x102030405060708",
                            "time:    " + failedAt + " ns");
            assertThat(failedAt)
                    .as("the device's clock, less the quiet time that follows a failure")
                    .isEqualTo(device.now - 5000);
        }
    }

    @Test
    void theFuzzerPrintsItsShrunkTrace() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, Bug.NAK_NAMES_PSN_RECEIVED)) {
            assertThat(new Fuzzer(device.target().without(Need.REQUESTER))
                            .seed(1)
                            .run()
                            .toText())
                    .containsPattern(
                            "1 steps\n  time: +\\d+ ns.*\n    > .* ahead=\\d+.*\n +sent RC .*\n +got  NAK, PSN sequence error");
        }
    }

    @Test
    void aResetCommandThatFailsEndsTheRun() throws IOException {
        try (ModelDevice device = new ModelDevice(directory, null)) {
            ProbeReport report = Probe.run(device.target().resetCommand("exit 3"), cases("write/only", "read/only"));
            assertThat(report.toText())
                    .contains("the --reset command ended with status 3", "0 passed, 1 failed, 1 skipped");
        }
    }
}
