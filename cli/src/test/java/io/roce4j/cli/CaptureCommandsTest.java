package io.roce4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The flags of analyze and dissect. */
class CaptureCommandsTest {
    private static final Path SAMPLES = Path.of(System.getProperty("roce4j.root"), "samples/captures");
    private static final Path REFUSED = SAMPLES.resolve("write-out-of-bounds.pcap");

    @TempDir
    Path directory;

    record Run(int status, String out, String err) {}

    static Run roce(Object... words) {
        String[] args = Arrays.stream(words).map(Object::toString).toArray(String[]::new);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.commandLine(args)
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(args);
        return new Run(status, out.toString(), err.toString());
    }

    /** The frame of the NAK, found by its syndrome alone. */
    private static String nakFrame() {
        return roce("dissect", REFUSED, "-Y", "infiniband.aeth.syndrome == 0x62", "-T", "fields", "-e", "frame.number")
                .out()
                .strip();
    }

    @Test
    void theExitStatusFollowsFailOnAndIgnore() {
        assertThat(roce("analyze", REFUSED).status()).isZero();
        assertThat(roce("analyze", REFUSED, "--fail-on", "error").status()).isOne();
        assertThat(roce("analyze", REFUSED, "--fail-on", "error", "--ignore", "nak-remote-access")
                        .status())
                .isZero();
    }

    @Test
    void savedFramesGiveTheSameReport() {
        Path saved = directory.resolve("saved.pcapng");
        String report = roce("analyze", REFUSED, "--json", "-w", saved).out();
        assertThat(report)
                .contains("nak-remote-access")
                .isEqualTo(roce("analyze", saved, "--json").out());
    }

    @Test
    void dissectNumbersSeveralFilesAsOneCaptureInOrderOfTime() {
        Path lossy = SAMPLES.resolve("lossy-link.pcap");
        Path early = directory.resolve("b.pcapng");
        Path late = directory.resolve("a.pcapng");
        roce("dissect", lossy, "-Y", "frame.number <= 40", "-w", early);
        roce("dissect", lossy, "-Y", "frame.number > 40", "-w", late);
        assertThat(roce("dissect", late, early, "--findings").out())
                .contains("retransmission")
                .isEqualTo(roce("dissect", lossy, "--findings").out());
    }

    @Test
    void theReportNumbersItsFindingsInTheOrderOfJson() throws IOException {
        Path lossy = SAMPLES.resolve("lossy-link.pcap");
        JsonNode findings = new ObjectMapper()
                .readTree(roce("analyze", lossy, "--json").out())
                .get("findings");
        assertThat(findings.size()).isGreaterThan(1);
        assertThat(roce("analyze", lossy, "--all").out())
                .containsPattern(findings.get(1).get("rule").asText() + "  frame "
                        + findings.get(1).get("frame") + "\\b.*\\(finding 2\\)");
    }

    @Test
    void colourComesOnlyWhenAskedFor() {
        for (String command : List.of("analyze", "dissect")) {
            assertThat(roce(command, REFUSED, "--color", "always").out()).contains("\u001b[");
            assertThat(roce(command, REFUSED, "--color", "never").out())
                    .contains("198.51.100.12")
                    .doesNotContain("\u001b");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "analyze|name either capture files",
                "analyze - -|only once",
                "analyze FILE --ignore nak|no rule 'nak'",
                "analyze FILE --pair 17|two QP numbers",
                "analyze FILE --mtu 1500|1500",
                "analyze FILE -f udp|needs -i",
                "analyze FILE --html FILE|would destroy it",
                "analyze FILE --html no/such/report.html|no such file",
                "analyze missing.pcap -w FILE|missing.pcap: no such file",
                "analyze pom.xml -w FILE|pom.xml",
                "analyze FILE --other-end missing.pcap|missing.pcap: no such file",
                "analyze FILE --html-no-payload|need --html",
                "analyze FILE --html=|the file name is empty",
                "analyze  --json|the file name is empty",
                "dissect FILE --ignore nak|no rule 'nak'",
                "dissect|name a capture file",
                "dissect FILE -w FILE|would destroy it",
                "dissect FILE -e ip.src|need -T fields",
                "dissect FILE -T fields|add -e FIELD",
                "dissect FILE -T fields -e ip.scr|did you mean ip.src",
                "dissect FILE -T fields -e ip.src -E header|header=y",
                "dissect FILE -Y udp.port=1|column 9",
                "dissect --hex FILE|leave out --hex",
                "dissect .|is a directory"
            })
    void mistakesAreRefusedInWords(String line, String words) throws IOException {
        Path copy = Files.copy(REFUSED, directory.resolve("copy.pcap"));
        Run run = roce(Arrays.stream(line.split(" "))
                .map(word -> word.equals("FILE") ? copy : word)
                .toArray());
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains(words).doesNotContain("Exception");
        assertThat(copy).hasSameBinaryContentAs(REFUSED);
    }

    @ParameterizedTest
    @CsvSource({"analyze, --html", "analyze, -w", "dissect, -w"})
    @EnabledOnOs(OS.LINUX)
    void aFullDiskIsReportedWithTheFile(String command, String flag) {
        Run run = roce(command, REFUSED, flag, "/dev/full");
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).startsWith("roce: cannot write to /dev/full: ").hasLineCount(1);
    }

    @Test
    void dissectHasFieldsForFindingsAndConnections() {
        assertThat(roce(
                                "dissect",
                                REFUSED,
                                "-Y",
                                "roce.finding == nak-remote-access",
                                "-T",
                                "fields",
                                "-e",
                                "frame.number",
                                "-e",
                                "roce.finding.cause")
                        .out())
                .isEqualTo(nakFrame() + "\toutside-known-range\n");
    }

    @Test
    void theConnectionFieldAgreesWithTheReport() throws IOException {
        Path capture = SAMPLES.resolve("rc-four-connections.pcap");
        JsonNode connections = new ObjectMapper()
                .readTree(roce("analyze", capture, "--json").out())
                .get("connections");
        assertThat(connections).hasSize(4);
        for (JsonNode connection : connections) {
            assertThat(roce("dissect", capture, "-Y", "roce.connection == " + connection.get("id"))
                            .out())
                    .hasLineCount(connection.get("packets").asInt());
        }
    }

    @Test
    @Tag("external")
    void tsharkShowsFindingsAsCommentsOfTheSelectedPackets() throws Exception {
        Path saved = directory.resolve("replies.pcapng");
        assertThat(roce("dissect", REFUSED, "-Y", "infiniband.aeth", "-w", saved))
                .isEqualTo(new Run(0, "", ""));
        Process tshark = new ProcessBuilder(
                        "tshark",
                        "-r",
                        saved.toString(),
                        "-T",
                        "fields",
                        "-e",
                        "infiniband.aeth.syndrome",
                        "-e",
                        "frame.comment")
                .start();
        List<String> lines = new String(tshark.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
                .lines()
                .toList();
        assertThat(lines).hasSize(2).first().isEqualTo("31\t");
        assertThat(lines.get(1)).startsWith("98\terror nak-remote-access: ").contains("outside-known-range");
    }

    @Test
    void hexInputHasItsIcrcCheckedAndTheMistakeNamed() throws IOException {
        PacketBuilder send =
                PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC)).destinationQp(17);
        FrameBuilder path = FrameBuilder.between("192.0.2.1", "192.0.2.2");
        String text = ByteBufUtil.hexDump(path.build(send)) + "\n"
                + ByteBufUtil.hexDump(path.icrc(right -> ~right).build(send));
        List<String> lines = roce("dissect", "--hex", Files.writeString(directory.resolve("frames.txt"), text))
                .out()
                .lines()
                .toList();
        assertThat(lines.get(0)).endsWith("[ICRC good]");
        assertThat(lines.get(1)).contains("[bad ICRC", "invers");
    }

    @Test
    void dissectGivesTheFramesBeforeACutAndWholeJson() throws IOException {
        byte[] whole = Files.readAllBytes(REFUSED);
        Path cut = Files.write(directory.resolve("cut.pcap"), Arrays.copyOf(whole, whole.length - 3));
        Run run = roce("dissect", cut, "--json");
        assertThat(new ObjectMapper().readTree(run.out()).get("frames"))
                .hasSize((int) roce("dissect", REFUSED).out().lines().count() - 1);
        assertThat(run.err()).startsWith("warning capture-truncated: at byte ");
    }

    @Test
    void aCaptureWithoutRoceExitsWithWhatItHolds() throws IOException {
        Path file = directory.resolve("arp.pcapng");
        try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(file))) {
            writer.write(
                    0, Unpooled.wrappedBuffer(HexFormat.of().parseHex("ff".repeat(12) + "0806" + "00".repeat(28))));
        }
        for (String command : List.of("analyze", "dissect")) {
            Run run = roce(command, file);
            assertThat(run.status()).isEqualTo(2);
            assertThat(run.err()).contains("ARP");
        }
    }

    @Test
    void aLastFileCutInsideItsHeaderCostsNoResult() throws IOException {
        Path stub = Files.write(directory.resolve("next.pcap"), Arrays.copyOf(Files.readAllBytes(REFUSED), 10));
        assertThat(roce("analyze", REFUSED, stub).out()).contains("nak-remote-access", "capture-truncated");
    }

    @Test
    @Timeout(60)
    void progressShowsTheShareReadAndClearsItsLine() throws Exception {
        StringWriter err = new StringWriter();
        try (CaptureReader reader = CaptureReader.open(REFUSED);
                Progress ignored = new Progress(new PrintWriter(err), "Reading", reader, 4 * reader.bytesRead())) {
            while (!err.toString().contains("MB")) {
                Thread.sleep(20);
            }
        }
        assertThat(err.toString())
                .contains("Reading [######------------------] 25%")
                .endsWith("\r\u001b[K");
    }

    @Test
    void anRdmaDeviceStandsForItsInterface() throws IOException {
        Files.writeString(
                Files.createDirectories(directory.resolve("infiniband/rxe0/ports/1/gid_attrs/ndevs"))
                        .resolve("0"),
                "eth7\n");
        NetworkInterfaces interfaces = new NetworkInterfaces(directory);
        assertThat(List.of(interfaces.resolve("rxe0"), interfaces.resolve("eth0")))
                .containsExactly("eth7", "eth0");
    }
}
