package io.roce4j.probe.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.probe.FuzzReport;
import io.roce4j.probe.Fuzzer;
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
            try (CaptureReader capture = CaptureReader.open(directory.resolve("write/only.pcapng"))) {
                assertThat(capture.next() && capture.next())
                        .as("the request and its reply")
                        .isTrue();
            }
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
