package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Breaks the network under real rxe in the ways that users report. Each capture, taken beside "a", must get its cause. */
@Tag("lab")
class SilenceLabTest {
    /** Gives up within a second, so it is only for requests that nobody will answer. */
    private static final String HASTY = "timeout=15 retry=3";

    /** Leaves a busy guest the time to answer what does reach it. */
    private static final String IMPATIENT = "timeout=17 retry=3";

    private static final String MAC_OF_B = "02:00:00:00:00:12";

    private final Lab lab = Lab.shared();
    private final Deque<Runnable> repairs = new ArrayDeque<>();

    @AfterEach
    void repair() {
        repairs.forEach(Runnable::run);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noQueuePairAtThePeer(boolean ipv6) throws Exception {
        JsonNode finding = failureOf("no-qp", ipv6, () -> {
            forgetNeighbours(Node.A);
            writeInVain(Node.B, ipv6, "");
        });
        assertCause(finding, "unanswered", "qp-not-ready");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPeerWithoutRoce(boolean ipv6) throws Exception {
        JsonNode finding = failureOf("no-roce", ipv6, () -> {
            forgetNeighbours(Node.A);
            writeInVain(Node.HOST, ipv6, "");
        });
        // Linux drops IPv6 datagrams without a UDP checksum before it would refuse them by ICMP.
        assertCause(finding, "unanswered", ipv6 ? "qp-not-ready" : "port-unreachable");
    }

    @Test
    void aPeerWithoutRoceForTheConnectionManager() throws Exception {
        JsonNode finding = failureOf("no-roce-cm", false, () -> {
            try (PacketRule requests = lab.count(Node.A, Node.HOST)) {
                // It would ask for a minute, and one refusal is enough.
                Program client = lab.guest(Node.A, "rping -c -a " + Node.HOST.ipv4() + " & echo $! >/tmp/rping; wait");
                requests.awaitPacket();
                lab.guest(Node.A, "kill $(cat /tmp/rping)").succeed();
                client.exitStatus();
            }
        });
        assertCause(finding, "cm-unanswered", "port-unreachable");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWrongNeighbourEntry(boolean ipv6) throws Exception {
        String entry = Node.B.address(ipv6) + " dev eth0";
        change(Node.A, "ip neigh replace " + entry + " lladdr 02:00:00:00:00:99", "ip neigh del " + entry);
        JsonNode finding = failureOf("wrong-neighbour", ipv6, () -> {
            letBeHeard(Node.B, ipv6);
            writeInVain(Node.B, ipv6, "");
        });
        assertCause(finding, "unanswered", "wrong-mac");
        assertThat(finding.get("causeEvidence").asText()).contains("02:00:00:00:00:99", MAC_OF_B);
    }

    @Test
    void aVlanOnOneSide() throws Exception {
        change(
                Node.A,
                "ip link add link eth0 name tagged up type vlan id 100 && ip addr add 198.51.100.21/32 dev tagged"
                        + " && ip route add " + Node.B.ipv4() + " dev tagged"
                        + " && ip neigh add " + Node.B.ipv4() + " dev tagged lladdr " + MAC_OF_B,
                "ip link del tagged");
        String gid = lab.guest(
                        Node.A,
                        "cd /sys/class/infiniband/rxe0/ports/1/gids; until grep -ls ffff:c633:6415 ? ??; do :; done")
                .succeed();
        JsonNode finding = failureOf("vlan", false, () -> {
            letBeHeard(Node.B, false);
            writeInVain(Node.B, false, "gid=" + gid);
        });
        assertCause(finding, "unanswered", "vlan-mismatch");
        assertThat(finding.get("causeEvidence").asText()).contains("VLAN 100", "untagged");
    }

    /** Of 9000 bytes the short Last packet gets through, and draws a NAK. Of 8192 nothing does. */
    @ParameterizedTest
    @ValueSource(ints = {8192, 9000})
    void aSmallMtuOnThePath(int length) throws Exception {
        String usual = lab.host("cat", "/sys/class/net/tap-b/mtu").succeed();
        lab.host("ip", "link", "set", "tap-b", "mtu", "1500").succeed();
        repairs.push(() -> lab.host("ip", "link", "set", "tap-b", "mtu", usual).succeed());
        JsonNode finding = failureOf("small-mtu-" + length, false, () -> {
            try (Endpoint a = lab.endpoint(Node.A);
                    Endpoint b = lab.endpoint(Node.B);
                    Script script = new Script(lab, a, b, Verdicts.SEED)) {
                script.open("rc", "mtu=4096 " + IMPATIENT);
                assertThat(script.complete("op=write len=64")).contains("wc=0:0:");
                assertRetriesRanOut(script.complete("op=write len=" + length));
            }
        });
        assertCause(finding, "unanswered", "frame-too-large");
    }

    private void change(Node guest, String command, String repair) {
        repairs.push(() -> lab.guest(guest, repair).succeed());
        lab.guest(guest, command).succeed();
    }

    private void forgetNeighbours(Node guest) {
        lab.guest(guest, "ip neigh flush dev eth0").succeed();
    }

    /** On a real link, every host asks for some neighbour now and then. */
    private void letBeHeard(Node guest, boolean ipv6) {
        lab.guest(guest, "ip neigh flush dev eth0 && busybox ping -c 1 " + Node.HOST.address(ipv6))
                .succeed();
    }

    /** Has "a" write to a QP that the peer does not have. */
    private void writeInVain(Node peer, boolean ipv6, String options) {
        try (Endpoint a = lab.endpoint(Node.A, ipv6)) {
            a.run("mr");
            a.run("qp type=rc");
            a.run("connect peer=%s dqpn=99999 sq_psn=%d rq_psn=0 %s %s"
                    .formatted(peer.address(ipv6), Verdicts.SEED & 0xFFFFFF, HASTY, options));
            a.run("post op=write len=64 rkey=1");
            assertRetriesRanOut(a.run("poll ms=30000"));
        }
    }

    private static void assertRetriesRanOut(String completion) {
        assertThat(completion).as("IBV_WC_RETRY_EXC_ERR").contains("wc=0:12:");
    }

    private JsonNode failureOf(String name, boolean ipv6, Verdicts.Traffic traffic) throws Exception {
        Path file =
                Files.createDirectories(Verdicts.CAPTURES).resolve("silence-" + name + (ipv6 ? "-ipv6" : "") + ".pcap");
        try (Recording recording = lab.recordEverything("tap-a", file)) {
            traffic.run();
        }
        JsonNode report = Verdicts.analyze(file);
        assertThat(report.get("verdict").asText()).as("%s", file).startsWith("FAILED");
        List<JsonNode> errors = Verdicts.findings(report).stream()
                .filter(finding -> finding.get("severity").asText().equals("error"))
                .toList();
        assertThat(errors).as("%s", file).hasSize(1);
        return errors.get(0);
    }

    private static void assertCause(JsonNode finding, String rule, String cause) {
        assertThat(finding.get("rule").asText() + " " + finding.path("cause").asText())
                .as("%s", finding)
                .isEqualTo(rule + " " + cause);
    }
}
