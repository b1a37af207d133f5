package io.roce4j.lab.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.lab.Lab;
import io.roce4j.lab.Loopback;
import io.roce4j.lab.Program;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a whole process shows: pipes, signals, terminals and completion. They need bash and script(1). */
@Tag("external")
class TerminalAndPipeTest {
    @TempDir
    Path directory;

    private Program shell(String script) {
        ProcessBuilder builder = new ProcessBuilder("bash", "-c", script).directory(directory.toFile());
        builder.environment().put("ROCE", Lab.ROOT.resolve("roce").toString());
        builder.environment()
                .put(
                        "SAMPLE",
                        Lab.ROOT
                                .resolve("samples/captures/write-out-of-bounds.pcap")
                                .toString());
        builder.environment().put("TERM", "xterm");
        builder.environment().remove("NO_COLOR");
        return new Program(builder);
    }

    @Test
    void aPipeGivesTheSameReportAndPageAsTheFile() throws IOException {
        String piped = shell("gzip < \"$SAMPLE\" | \"$ROCE\" analyze - --json --html piped.html 2>/dev/null")
                .succeed();
        assertThat(piped)
                .contains("nak-remote-access")
                .isEqualTo(shell("\"$ROCE\" analyze \"$SAMPLE\" --json --html file.html 2>/dev/null")
                        .succeed());
        // Up to its summary a page names the capture.
        String page = Files.readString(directory.resolve("file.html"));
        String rest = page.substring(page.indexOf("\"kind\":\"summary\""));
        assertThat(rest).contains("\"kind\":\"frame\"");
        assertThat(directory.resolve("piped.html")).content().endsWith(rest);
    }

    @Test
    void anOpenPipeShowsFindingsAtOnceAndTheReportAtASignal() {
        try (Program roce =
                shell("mkfifo pipe; exec 3<>pipe; cat \"$SAMPLE\" >&3; exec \"$ROCE\" analyze - --fail-on error <&3")) {
            assertThat(roce.awaitOutput("nak-remote-access").terminate().exitStatus())
                    .isOne();
            assertThat(roce.output().split("nak-remote-access"))
                    .as("once live, and again in the report")
                    .hasSizeGreaterThan(2);
        }
    }

    @Test
    void aSignalEndsTheWaitForTheOtherEnd() {
        // Opening the pipe for writing returns once roce has it open.
        Program roce = shell(
                "mkfifo pipe; \"$ROCE\" analyze - --other-end pipe < \"$SAMPLE\" &" + " exec 3>pipe; kill $!; wait $!");
        assertThat(roce.exitStatus()).isEqualTo(2);
        assertThat(roce.output()).startsWith("roce: pipe");
    }

    @ParameterizedTest
    @ValueSource(strings = {"analyze \"$SAMPLE\" --json", "dissect \"$SAMPLE\"", "explain", "probe --list"})
    void aFullDiskIsAFailureButAReaderThatLeavesIsNot(String arguments) {
        Program full = shell("\"$ROCE\" " + arguments + " >/dev/full");
        assertThat(full.exitStatus()).isEqualTo(2);
        assertThat(full.output()).isEqualTo("roce: cannot write to stdout");
        assertThat(shell("exec 3> >(:); wait $!; \"$ROCE\" " + arguments + " >&3")
                        .succeed())
                .isEmpty();
    }

    @Test
    void anEndlessPingEndsWithItsReader() {
        try (Program server =
                shell("exec \"$ROCE\" ping --bind " + Loopback.PEER).awaitOutput("listening")) {
            String client = "\"$ROCE\" ping --count 0 --bind " + Loopback.LOCAL + " " + Loopback.PEER;
            assertThat(shell(client + " | head -1").succeed()).contains("64 bytes from", "cannot write to stdout");
            assertThat(server.succeed()).contains("pings to " + Loopback.LOCAL);
        }
    }

    @Test
    void dissectKeepsUpWithAnOpenPipe() {
        try (Program roce = shell("mkfifo pipe; exec 3<>pipe; cat \"$SAMPLE\" >&3; exec \"$ROCE\" dissect - <&3")) {
            assertThat(roce.awaitOutput("remote access error").output()).contains("RC WRITE First");
        }
    }

    @Test
    void aTerminalGetsColourUnlessNoColorIsSet() {
        String onTerminal =
                "script -qec '\"$ROCE\" dissect \"$SAMPLE\" | cat; echo split; \"$ROCE\" dissect \"$SAMPLE\"' /dev/null";
        String[] outputs = shell(onTerminal).succeed().split("split");
        assertThat(outputs[0]).contains("NAK").doesNotContain("\u001b[31m");
        assertThat(outputs[1]).contains("\u001b[31m");
        assertThat(shell("NO_COLOR=1 " + onTerminal).succeed()).contains("NAK").doesNotContain("\u001b[31m");
    }

    /** The frames are a hole in a sparse file, so this takes no disk space. */
    @Test
    void aFileBeyondFourGibibytesIsReadToItsEnd() throws IOException {
        byte[] sample = Files.readAllBytes(Lab.ROOT.resolve("samples/captures/write-out-of-bounds.pcap"));
        int frameBytes = 262_144;
        try (RandomAccessFile file =
                new RandomAccessFile(directory.resolve("large.pcap").toFile(), "rw")) {
            file.write(sample, 0, 24);
            for (int i = 0; i < 17_000; i++) {
                file.writeLong(0);
                file.writeInt(Integer.reverseBytes(frameBytes));
                file.writeInt(Integer.reverseBytes(frameBytes));
                file.seek(file.getFilePointer() + frameBytes);
            }
            file.write(sample, 24, sample.length - 24);
            assertThat(file.length()).isGreaterThan(1L << 32);
        }
        assertThat(shell("\"$ROCE\" analyze large.pcap").succeed())
                .contains("nak-remote-access")
                .containsPattern("17,?00\\d")
                .doesNotContain("\u001b");
    }

    @Test
    void bashCompletesCommandsRulesAndFields() {
        String complete =
                "source <(\"$ROCE\" completion); try() { COMP_WORDS=(roce \"$@\"); COMP_CWORD=$#; COMP_LINE=\"roce $*\";"
                        + " _complete_roce 2>/dev/null; echo \"${COMPREPLY[@]}\"; };"
                        + " try anal; try analyze --ignore nak-remote-a; try dissect -e infiniband.bth.ps";
        assertThat(shell(complete).succeed().lines().map(String::strip))
                .containsExactly("analyze", "nak-remote-access", "infiniband.bth.psn");
    }
}
