package io.roce4j.cli;

import static io.roce4j.cli.CaptureCommandsTest.roce;
import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.cli.CaptureCommandsTest.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** extract, and the flags of analyze that prepare a ticket. */
class TicketCommandsTest {
    private static final Path SAMPLES = Path.of(System.getProperty("roce4j.root"), "samples/captures");
    private static final Path FOUR = SAMPLES.resolve("rc-four-connections.pcap");

    @TempDir
    Path directory;

    private static String text(Path file) throws IOException {
        return Files.readString(file, StandardCharsets.ISO_8859_1);
    }

    private static List<String> column(Path file, String field, String filter) {
        return roce("dissect", file, "-Y", filter, "-T", "fields", "-e", field)
                .out()
                .lines()
                .toList();
    }

    @Test
    void aFindingOfRotatedFilesIsFoundAgainUnderItsAlias() throws IOException {
        Path refused = SAMPLES.resolve("write-out-of-bounds.pcap");
        Path early = directory.resolve("b.pcapng");
        Path late = directory.resolve("a.pcapng");
        Path ticket = directory.resolve("ticket.pcapng");
        roce("dissect", refused, "-Y", "frame.number <= 4", "-w", early);
        roce("dissect", refused, "-Y", "frame.number > 4", "-w", late);
        Run run = roce("extract", late, early, "--finding", 1, "--anonymize", "-w", ticket);
        Matcher alias = Pattern.compile("(\\S+) is 198.51.100.12\n").matcher(run.err());
        assertThat(alias.find()).as(run.err()).isTrue();
        assertThat(roce("analyze", ticket).out()).contains("nak-remote-access", alias.group(1));
        assertThat(text(ticket)).contains("error nak-remote-access").doesNotContain("198.51");
    }

    @Test
    void aConnectionHasTheFramesThatDissectGivesIt() {
        Path cut = directory.resolve("cut.pcapng");
        assertThat(roce("extract", FOUR, "--connection", "#3", "-w", cut).status())
                .isZero();
        assertThat(column(cut, "frame.time_epoch", "infiniband"))
                .isNotEmpty()
                .isEqualTo(column(FOUR, "frame.time_epoch", "roce.connection == 3"));
    }

    @Test
    void aNarrowedReportSavesItsFramesWithTheirNumbers() throws IOException {
        Path saved = directory.resolve("saved.pcapng");
        List<String> numbers =
                column(FOUR, "frame.number", "frame.time_relative >= 0.86 and frame.time_relative <= 0.87");
        assertThat(numbers).isNotEmpty().doesNotContain("1");
        roce("analyze", FOUR, "--from", "860ms", "--to", "0.87", "-w", saved);
        assertThat(Pattern.compile("Number (\\d+) in the report")
                        .matcher(text(saved))
                        .results())
                .extracting(found -> found.group(1))
                .isEqualTo(numbers);
    }

    @Test
    void noOutputOfAnAnonymousReportHasAnAddressOrAName() throws IOException {
        byte[] whole = Files.readAllBytes(SAMPLES.resolve("nvme-over-fabrics.pcap"));
        Path cut = Files.write(directory.resolve("gpu-node-7.pcap"), Arrays.copyOf(whole, whole.length - 9));
        String[] secrets = {"198.51.100.", "nqn.", "gpu-node", "02:00:00:00:00:11"};
        assertThat(outputs(cut)).contains(secrets);
        assertThat(outputs(cut, "--anonymize"))
                .contains("capture-truncated", "port 4425")
                .doesNotContain(secrets);
    }

    private String outputs(Path capture, String... flags) throws IOException {
        List<Path> files =
                List.of(directory.resolve("a.html"), directory.resolve("a.csv"), directory.resolve("a.pcapng"));
        StringBuilder all = new StringBuilder(roce(Stream.concat(
                                Stream.of(
                                        "analyze",
                                        capture,
                                        "--json",
                                        "--host",
                                        "198.51.100.11",
                                        "--html",
                                        files.get(0),
                                        "--operations-csv",
                                        files.get(1),
                                        "-w",
                                        files.get(2)),
                                Arrays.stream(flags))
                        .toArray())
                .out());
        for (Path file : files) {
            all.append(text(file));
        }
        // The page keeps its data compressed.
        Matcher packed = Pattern.compile("\"(H4sI[A-Za-z0-9+/=]++)\"").matcher(text(files.get(0)));
        while (packed.find()) {
            try (InputStream in = new GZIPInputStream(
                    new ByteArrayInputStream(Base64.getDecoder().decode(packed.group(1))))) {
                all.append(new String(in.readAllBytes(), StandardCharsets.UTF_8));
            }
        }
        return all.toString();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--finding=9|no finding 9",
                "--connection=9|no connection #9",
                "--connection=x|takes a number",
                "--host=192.0.2.99|no RDMA traffic for 192.0.2.99"
            })
    void aMistakeIsNamedAndSparesAnEarlierExtract(String flag, String message) throws IOException {
        Path earlier = Files.writeString(directory.resolve("ticket.pcapng"), "kept");
        Run run = roce("extract", FOUR, flag, "-w", earlier);
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains(message);
        assertThat(earlier).hasContent("kept");
    }
}
