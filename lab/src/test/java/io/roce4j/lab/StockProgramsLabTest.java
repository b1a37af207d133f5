package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Unmodified Linux programs against roce4j, which runs without privileges. */
@Tag("lab")
class StockProgramsLabTest {
    private final Lab lab = Lab.shared();

    static List<StockPrograms> pairs() {
        return StockPrograms.ALL;
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void linuxServes(StockPrograms pair) throws Exception {
        pair.run(lab, false);
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void weServe(StockPrograms pair) throws Exception {
        pair.run(lab, true);
    }

    @Test
    void multicastReachesAndComesFromMckey() throws Exception {
        String ours = "io.roce4j.samples.peers.CmExamplePeer mckey-%s " + Node.HOST.ipv4() + " 239.1.2.3";
        String mckey = "stdbuf -oL mckey -m 239.1.2.3 -b " + Node.B.ipv4();
        Verdicts.watch(lab, "mckey", () -> {
            try (Program receiver = lab.guest(Node.B, mckey).awaitOutput("receiving data transfers")) {
                StockPrograms.java(lab, ours.formatted("send")).succeed();
                assertThat(receiver.succeed()).contains("data transfers complete");
            }
            try (Program receiver =
                    StockPrograms.java(lab, ours.formatted("receive")).awaitOutput("listening")) {
                // mckey destroys its QP without waiting for its sends, so it must not outrun the kernel's worker.
                lab.guest(Node.B, "chrt --idle 0 " + mckey + " -s -C 200").succeed();
                assertThat(receiver.succeed()).contains("test complete");
            }
        });
    }

    @Test
    void ourSideHasNoPrivileges() {
        try (Program server = lab.roce("ping", "--bind", Node.HOST.ipv4()).awaitOutput("listening")) {
            String status = lab.host(
                            "sh",
                            "-c",
                            "cat /proc/$(ss -Hulpn 'sport = 4791' | grep -oP 'pid=\\K\\d+' | head -1)/status")
                    .succeed();
            assertThat(status).containsPattern("Uid:\\s+65534\\s+65534").containsPattern("CapEff:\\s+0+\\n");
        }
    }

    @Test
    void eachSideIsToldWhenNobodyListens() throws Exception {
        Verdicts.watch(lab, "nobody listens", () -> {
            Program ours = lab.roce("ping", "--bind", Node.HOST.ipv4(), Node.B.ipv4());
            assertThat(ours.exitStatus()).isEqualTo(2);
            assertThat(ours.output()).contains("nobody listens at 198.51.100.12 port 7174");
            try (Program server = lab.roce("ping", "--bind", Node.HOST.ipv4()).awaitOutput("listening")) {
                assertThat(lab.guest(Node.B, "! rping -c -p 7000 -a " + Node.HOST.ipv4())
                                .succeed())
                        .contains("RDMA_CM_EVENT_REJECTED, error 8");
            }
        });
    }

    /** The attribute ID is 44 bytes into the datagram. Linux gets our REQ, REP and DREQ only when we repeat them. */
    @Test
    void ourRepeatedCmMessagesReachLinux() throws Exception {
        String first = "@th,104,24 1 @th,352,16 %s numgen inc mod 1000 == 0";
        try (PacketRule request = lab.drop(Node.HOST, Node.B, first.formatted("0x10"));
                PacketRule goodbye = lab.drop(Node.HOST, Node.B, first.formatted("0x15"));
                PacketRule reply = lab.drop(Node.HOST, Node.B, first.formatted("0x13"))) {
            StockPrograms.RPING.run(lab, false);
            StockPrograms.RPING.run(lab, true);
            assertThat(List.of(request, goodbye, reply)).allMatch(rule -> rule.packets() == 1);
        }
    }

    @Test
    void aPathMtuAboveTheLinksIsExplained() {
        lab.host("ip", "link", "add", "narrow", "mtu", "1500", "up", "type", "bridge")
                .succeed();
        try {
            lab.host("ip", "address", "add", "192.0.2.1/24", "dev", "narrow").succeed();
            Program ping = lab.roce("ping", "--bind", "192.0.2.1", "--mtu", "4096", "192.0.2.2");
            assertThat(ping.exitStatus()).isEqualTo(2);
            assertThat(ping.output()).contains("4096 is above the 1024", "--mtu 1024");
        } finally {
            lab.host("ip", "link", "delete", "narrow").succeed();
        }
    }
}
