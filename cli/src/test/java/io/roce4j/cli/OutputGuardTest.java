package io.roce4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.ParseResult;

/** No output replaces an input, and none but that of -w a capture. */
@Timeout(60)
class OutputGuardTest {
    private static final Path SAMPLE = Path.of(System.getProperty("roce4j.root"), "samples/captures/uc.pcap");

    @TempDir
    Path directory;

    private final StringWriter err = new StringWriter();

    private int roce(String line, Path output) {
        String[] args = Arrays.stream(line.split(" "))
                .map(word -> word.replace("OUT", output.toString()).replace("SAMPLE", SAMPLE.toString()))
                .toArray(String[]::new);
        return Main.commandLine(args)
                .setOut(new PrintWriter(Writer.nullWriter()))
                .setErr(new PrintWriter(err))
                .execute(args);
    }

    private void assertSpared(String line, Path capture) throws IOException {
        byte[] before = Files.readAllBytes(capture);
        assertThat(roce(line, capture)).isEqualTo(ExitStatus.COULD_NOT_RUN);
        assertThat(err.toString()).contains(capture + " is a capture");
        assertThat(capture).hasBinaryContent(before);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "analyze --html OUT SAMPLE",
                "probe --self --junit OUT",
                "ping --pcap OUT",
                "perf write --pcap OUT",
                "run --pcap OUT true",
                "agent --pcap OUT"
            })
    void aCaptureInPlaceOfAnOutputIsSpared(String line) throws IOException {
        assertSpared(line, Files.copy(SAMPLE, directory.resolve("first.pcap")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "probe --self --script OUT --junit OUT",
                "probe --self --expect-failures LINK --junit OUT",
                "probe --bind 127.0.0.1 --peer 127.0.0.2 --agent OUT --junit OUT",
                "run --pcap OUT -- OUT",
                "run --pcap OUT -- sh -c true;LINK",
                "craft OUT -w OUT",
                "dissect -r OUT -w LINK",
                "analyze SAMPLE --other-end OUT -w OUT",
                "analyze SAMPLE --plugin OUT --html OUT"
            })
    void anInputInPlaceOfAnOutputIsSpared(String line) throws IOException {
        Path input = Files.writeString(directory.resolve("input"), "precious");
        Path link = Files.createSymbolicLink(directory.resolve("link"), input);
        assertThat(roce(line.replace("LINK", link.toString()), input)).isEqualTo(ExitStatus.COULD_NOT_RUN);
        assertThat(err.toString()).contains("is being read");
        assertThat(input).hasContent("precious");
    }

    @Test
    void oneFileCannotTakeTwoOutputs() {
        assertThat(roce("analyze SAMPLE -w OUT --html OUT", directory.resolve("new")))
                .isEqualTo(ExitStatus.COULD_NOT_RUN);
        assertThat(err.toString()).contains("two outputs");
    }

    @Test
    void soIsOneThatIsCompressedOrCutOrOddlyNamed() throws IOException {
        Path packed = directory.resolve("report.html");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(packed))) {
            Files.copy(SAMPLE, out);
        }
        assertSpared("analyze --html OUT SAMPLE", packed);
        Path cut = Files.write(directory.resolve("cut"), Arrays.copyOf(Files.readAllBytes(SAMPLE), 50));
        assertSpared("analyze --html OUT SAMPLE", cut);
    }

    @Test
    void anEmptyFileAndAnEarlierReportAreReplaced() throws IOException {
        Path page = Files.createFile(directory.resolve("report.html"));
        assertThat(roce("analyze SAMPLE --html OUT", page)).isZero();
        assertThat(roce("analyze SAMPLE --html OUT", page)).isZero();
        assertThat(page).content().startsWith("<!");
    }

    @Test
    void aReportOutlastsARequestForAConnectionThatIsNotThere() throws IOException {
        Path page = directory.resolve("report.html");
        assertThat(roce("analyze SAMPLE --html OUT --html-connection 1 --html-no-payload", page))
                .isZero();
        assertThat(roce("analyze SAMPLE --html OUT --html-connection 77", page)).isEqualTo(ExitStatus.COULD_NOT_RUN);
        assertThat(err.toString()).contains("no connection 77").doesNotContain("Exception");
        assertThat(page).content().contains("payload left out");
    }

    @Test
    void framesMayReplaceWhatWasRecordedButAReportMayNot() throws IOException {
        Path saved = Files.copy(SAMPLE, directory.resolve("saved.pcapng"));
        assertThat(roce("analyze SAMPLE -w OUT", saved)).isZero();
        ParseResult ping = Main.commandLine("ping").parseArgs("ping", "--pcap", saved.toString());
        assertThatCode(() -> OutputGuard.check(ping.subcommand())).doesNotThrowAnyException();
        assertSpared("analyze --html OUT SAMPLE", saved);
    }
}
