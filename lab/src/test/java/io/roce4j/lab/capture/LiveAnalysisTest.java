package io.roce4j.lab.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.lab.Endpoint;
import io.roce4j.lab.Lab;
import io.roce4j.lab.Node;
import io.roce4j.lab.Program;
import io.roce4j.lab.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Base64;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Analysis of traffic between two rxe guests while it happens, and the manual's recipe for capturing it. */
@Tag("lab")
class LiveAnalysisTest {
    private static final String ROCE = "'" + System.getProperty("java.home") + "/bin/java' -jar roce.jar ";

    private final Lab lab = Lab.shared();

    private void writeOutOfBounds() {
        try (Endpoint a = lab.endpoint(Node.A);
                Endpoint b = lab.endpoint(Node.B)) {
            Scenario.failures().stream()
                    .filter(scenario -> scenario.name().equals("write-out-of-bounds"))
                    .findFirst()
                    .orElseThrow()
                    .play(lab, a, b, 1);
        }
    }

    @Test
    void aFailureIsReportedWhileTheCaptureStillRuns() throws IOException {
        try (Program roce = lab.host(
                "sh",
                "-c",
                "exec " + ROCE + "analyze -i br0 -w files/live.pcapng --html files/live.html --fail-on error")) {
            roce.awaitOutput("Capturing on br0");
            writeOutOfBounds();
            assertThat(roce.awaitOutput("nak-remote-access").output()).doesNotContain("dropped by the kernel");
            assertThat(roce.terminate().exitStatus()).isOne();
            assertThat(roce.output().substring(roce.output().indexOf("\n0 frames dropped by the kernel")))
                    .contains("IBV_WC_REM_ACCESS_ERR", "outside-known-range");
        }
        assertThat(Analyzer.analyze(lab.files().resolve("live.pcapng")).findings())
                .extracting(Finding::rule)
                .contains(Rule.NAK_REMOTE_ACCESS);
        assertThat(lab.files().resolve("live.html")).content().contains("live on br0", "outside-known-range");
    }

    @Test
    void tcpdumpStreamsThroughAPipe() {
        String tcpdump = "echo $BASHPID > files/tcpdump.pid; exec tcpdump -i br0 -U -w - udp port 4791";
        try (Program roce = lab.host("bash", "-c", "exec " + ROCE + "analyze - < <(" + tcpdump + ")")) {
            roce.awaitOutput("listening on");
            writeOutOfBounds();
            roce.awaitOutput("nak-remote-access");
            lab.host("sh", "-c", "kill $(cat files/tcpdump.pid)").succeed();
            assertThat(roce.succeed().split("nak-remote-access"))
                    .as("once live, and again in the report")
                    .hasSizeGreaterThan(2);
        }
    }

    @Test
    void whatIsMissingIsNamed() {
        Program unprivileged = lab.roce("analyze", "-i", "br0");
        Program noInterface = lab.host("sh", "-c", ROCE + "analyze -i eth9");
        Program noLibrary = lab.host(
                "sh", "-c", ROCE.replace("-jar", "-Dorg.pcap4j.core.pcapLibName=absent -jar") + "analyze -i br0");
        for (Program program : new Program[] {unprivileged, noInterface, noLibrary}) {
            assertThat(program.exitStatus()).isEqualTo(2);
        }
        assertThat(unprivileged.output()).contains("CAP_NET_RAW");
        assertThat(noInterface.output()).contains("no such interface", "br0");
        assertThat(noLibrary.output()).contains("apt install libpcap");
    }

    @Test
    void theManualsRecipeCapturesBothDirectionsOnAnRxeHost() throws IOException {
        String manual = Files.readString(Lab.ROOT.resolve("docs/capturing.md"));
        String recipe = manual.lines()
                .filter(line -> line.startsWith("netdev=") || line.startsWith("sudo tcpdump -i \"$netdev\""))
                .limit(2)
                .reduce("", (script, line) -> script + line.replace("sudo ", "exec ") + "; ");
        try (Program tcpdump =
                lab.guest(Node.B, "cd /tmp; echo $$ > tcpdump.pid; " + recipe).awaitOutput("listening on")) {
            writeOutOfBounds();
            // tcpdump hands over its last packets within a second.
            lab.guest(Node.B, "sleep 2; kill -INT $(cat /tmp/tcpdump.pid)").succeed();
            tcpdump.succeed();
        }
        byte[] bytes = Base64.getMimeDecoder()
                .decode(lab.guest(Node.B, "base64 /tmp/roce.pcap").succeed());
        assertThat(Analyzer.analyze(Files.write(lab.files().resolve("recipe.pcap"), bytes))
                        .findings())
                .extracting(Finding::rule)
                .containsExactly(Rule.NAK_REMOTE_ACCESS);
    }
}
