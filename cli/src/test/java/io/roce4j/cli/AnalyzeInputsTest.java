package io.roce4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.buffer.ByteBufUtil;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What analyze reads besides one capture: a simulator's logs, and a ring of files. */
class AnalyzeInputsTest {
    private static final Path ROOT = Path.of(System.getProperty("roce4j.root"));
    private static final Path SHARED = ROOT.resolve("../shared");

    @TempDir
    Path directory;

    private record Run(int status, String out, String err) {
        JsonNode report() throws IOException {
            return new ObjectMapper().readTree(out);
        }

        /** Each as its rule, its frame and its cause. */
        List<String> findings() throws IOException {
            return report().get("findings")
                    .valueStream()
                    .map(finding -> (finding.get("rule").asText() + " " + finding.get("frame") + " "
                                    + finding.path("cause").asText())
                            .strip())
                    .toList();
        }
    }

    private static Run analyze(Object... words) {
        String[] args = Stream.concat(
                        Stream.of("analyze", "--json"), Stream.of(words).map(Object::toString))
                .toArray(String[]::new);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.commandLine(args)
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(args);
        return new Run(status, out.toString(), err.toString());
    }

    /** A log without a clock. "s5" is a SEND with the fifth PSN, and "a5/2" an ACK for it with MSN 2. */
    private Path log(String name, String steps) throws IOException {
        List<String> lines = new ArrayList<>();
        for (String step : steps.split(" ")) {
            String[] numbers = step.substring(1).split("/");
            int psn = 3_000_000 + Integer.parseInt(numbers[0]);
            lines.add(ByteBufUtil.hexDump(
                    step.startsWith("s")
                            ? FrameBuilder.between("192.0.2.1", "192.0.2.2")
                                    .build(packet(Operation.SEND_ONLY, 18, psn).ackRequest(true))
                            : FrameBuilder.between("192.0.2.2", "192.0.2.1")
                                    .build(packet(Operation.ACKNOWLEDGE, 17, psn)
                                            .aeth(Syndrome.ACK, Integer.parseInt(numbers[1])))));
        }
        return Files.write(directory.resolve(name), lines);
    }

    private static PacketBuilder packet(Operation operation, int qp, int psn) {
        return PacketBuilder.of(operation.on(Transport.RC)).destinationQp(qp).psn(psn);
    }

    @ParameterizedTest
    @CsvSource({
        "s1 a1/1 s2 a2/2, '', '', 0",
        "s1 a1/1 s3 a3/2, capture-gap 3, psn-skipped 3, 1",
        "s1 a1/1 s2 a3/3, capture-gap 4, response-to-nothing 4, 1",
        "s1 a1/1 s2, '', unanswered 3, 1",
        "s1 a1/1 s2 s2 a2/2, capture-duplicate 4, retransmission 4, 0"
    })
    void completeTurnsADoubtIntoAVerdict(String steps, String doubt, String verdict, int status) throws IOException {
        Path log = log("frames.txt", steps);
        Run cautious = analyze("--hex", log, "--fail-on", "error");
        assertThat(String.join(", ", cautious.findings())).isEqualTo(doubt);
        assertThat(cautious.status()).isZero();
        Run vouched = analyze("--hex", log, "--fail-on", "error", "--complete");
        assertThat(String.join(", ", vouched.findings())).isEqualTo(verdict);
        assertThat(vouched.status()).isEqualTo(status);
    }

    @Test
    void severalLogsAreOneCaptureInTheOrderGiven() throws IOException {
        assertThat(analyze("--hex", "--complete", log("b.txt", "s1 a1/1 s2"), log("a.txt", "a2/2")))
                .isEqualTo(analyze("--hex", "--complete", log("whole.txt", "s1 a1/1 s2 a2/2")));
    }

    @Test
    void framesFromALogCanBeSavedAsACapture() throws IOException {
        Path saved = directory.resolve("saved.pcapng");
        Run fromLog = analyze("--hex", log("frames.txt", "s1 a1/1 s3 a3/2"), "-w", saved);
        assertThat(fromLog.findings()).isNotEmpty();
        assertThat(analyze(saved)).isEqualTo(fromLog);
    }

    @Test
    void aFileOfTheOtherKindIsToldAboutTheFlag() throws IOException {
        Path words = Files.writeString(directory.resolve("bench.log"), "100.00ns INFO cocotb.regression running\n");
        for (Run run : List.of(
                analyze(log("frames.txt", "s1")),
                analyze(words),
                analyze("--hex", ROOT.resolve("samples/captures/uc.pcap")))) {
            assertThat(run.status()).isEqualTo(2);
            assertThat(run.err()).contains("--hex").doesNotContain("bypass");
        }
    }

    /** A shell puts part10 before part2, and tcpdump's ring starts anywhere. */
    @ParameterizedTest
    @ValueSource(ints = {0, 7})
    void rotatedFilesAreReadInOrderOfTime(int firstNumber) throws IOException {
        Path whole = ROOT.resolve("samples/captures/lossy-link.pcap");
        int parts = 13;
        try (CaptureReader reader = CaptureReader.open(whole)) {
            for (int part = 0; part < parts; part++) {
                Path file = directory.resolve("part" + (firstNumber + part) % parts);
                try (CaptureWriter writer = CaptureWriter.pcap(Files.newOutputStream(file), LinkType.ETHERNET)) {
                    for (int frame = 0; frame < 30 && reader.next(); frame++) {
                        writer.write(reader);
                    }
                }
            }
        }
        try (Stream<Path> files = Files.list(directory)) {
            assertThat(analyze(files.sorted().toArray())).isEqualTo(analyze(whole));
        }
    }

    @ParameterizedTest
    @Tag("external")
    @ValueSource(strings = {"axi-stream.log", "cocotb.log", "one-line.txt"})
    void simulatorsLogsGiveAllTheirFrames(String name) throws IOException {
        Run run = analyze("--hex", SHARED.resolve("situations/logs").resolve(name));
        assertThat(run.report().at("/icrc/good").asInt()).isEqualTo(2);
        assertThat(run.findings()).containsExactly("icrc-mismatch 2 icrc-byte-swapped");
        assertThat(run.status()).isOne();
    }

    @Test
    @Tag("external")
    void everyFaultOfARealFpgaStackIsNamed() throws IOException {
        assertThat(analyze("--hex", SHARED.resolve("field-captures/fpga-simulation.axis.txt"))
                        .findings())
                .containsExactlyInAnyOrder(
                        "icrc-mismatch 1 icrc-not-computed",
                        "ip-checksum 1",
                        "payload-not-mtu 1",
                        "unanswered 1 reply-to-wrong-port");
    }
}
