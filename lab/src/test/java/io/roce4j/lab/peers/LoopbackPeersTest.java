package io.roce4j.lab.peers;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.JsonReport;
import io.roce4j.lab.Lab;
import io.roce4j.lab.Loopback;
import io.roce4j.lab.Program;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The samples and commands as users start them: two processes on loopback. */
class LoopbackPeersTest {
    private static final String SERVER = Loopback.PEER;
    private static final String CLIENT = Loopback.LOCAL;

    private final List<Program> started = new ArrayList<>();

    @TempDir
    Path directory;

    @AfterEach
    void stopAll() {
        started.forEach(Program::close);
    }

    private Program start(String mainClass, String arguments) {
        Program program = new Program(
                Loopback.java(mainClass, arguments.replace("SERVER", SERVER).replace("CLIENT", CLIENT))
                        .directory(directory.toFile()));
        started.add(program);
        return program;
    }

    private Program roce(String arguments) {
        return start("cli.Main", arguments);
    }

    @Test
    void theShortExampleSendsItsMessage() {
        Program server = start("samples.peers.Hello", "SERVER").awaitOutput("listening");
        assertThat(start("samples.peers.Hello", "CLIENT SERVER").succeed()).isEqualTo("SUCCESS");
        assertThat(server.succeed()).endsWith(CLIENT + " says hello");
    }

    @Test
    void theReadmeShowsThatExample() throws Exception {
        String source = Files.readString(Lab.ROOT.resolve("samples/src/main/java/io/roce4j/samples/peers/Hello.java"));
        String example = source.split(" *// README\n")[1].stripTrailing().stripIndent();
        assertThat(example.lines()).hasSizeBetween(5, 10);
        assertThat(Lab.ROOT.resolve("README.md")).content().contains(example);
    }

    @ParameterizedTest
    @ValueSource(ints = {1 << 20, 2_500_001})
    void aFileArrivesWhole(int size) throws Exception {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        Files.write(directory.resolve("in"), bytes);
        Program receiver =
                start("samples.peers.FileTransfer", "receive out SERVER").awaitOutput("listening");
        assertThat(start("samples.peers.FileTransfer", "send in CLIENT SERVER").succeed())
                .isEqualTo("sent " + size + " bytes");
        receiver.succeed();
        assertThat(directory.resolve("out")).hasBinaryContent(bytes);
    }

    @Test
    void perfPrintsTheContractsJson() throws Exception {
        Program server = roce("perf send --bind SERVER --timeout 17").awaitOutput("listening");
        JsonNode result = new ObjectMapper()
                .readTree(roce("perf send --bind CLIENT SERVER --latency --iterations 20 --timeout 17 --json")
                        .succeed());
        assertThat(result.get("gigabitsPerSecond").asDouble())
                .isPositive()
                .isEqualTo(result.get("messagesPerSecond").asDouble() * 64 / 1e9);
        assertThat(result.at("/latencyMicros/p50").asDouble())
                .isPositive()
                .isLessThanOrEqualTo(result.at("/latencyMicros/p99").asDouble());
        assertThat(server.succeed()).contains("data check passed");
    }

    @Test
    void stoppingAPingDisconnectsAndLeavesAWholeRecording() throws Exception {
        Program server = roce("ping --bind SERVER").awaitOutput("listening");
        Program second = roce("ping --bind SERVER");
        assertThat(second.exitStatus()).isEqualTo(2);
        assertThat(second.output()).contains("4791", "rxe");

        Program client =
                roce("ping --bind CLIENT SERVER --count 0 --pcap ping.pcapng").awaitOutput("ping 3,");
        client.terminate().exitStatus();
        assertThat(client.output()).contains("0 with wrong data").doesNotContain("roce:", "Exception");
        assertThat(server.succeed()).contains("pings to " + CLIENT);
        StringWriter report = new StringWriter();
        JsonReport.write(Analyzer.analyze(directory.resolve("ping.pcapng")), report);
        assertThat(report.toString()).doesNotContain("capture-truncated", "\"violation\"");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "ping --bind 192.0.2.1 | not an address of this host",
                "ping --bind 0.0.0.0 | address",
                "ping 192.0.2.1 | give --bind",
                "ping --bind SERVER SERVER | an address of its own",
                "perf write --mtu 1500 --bind SERVER | 256, 512, 1024, 2048 or 4096",
                "perf write --size 0 | the size must be from 1"
            })
    void aMistakeGetsOneLine(String arguments, String advice) {
        Program program = roce(arguments);
        assertThat(program.exitStatus()).isEqualTo(2);
        assertThat(program.output()).startsWith("roce: ").contains(advice).hasLineCount(1);
    }
}
