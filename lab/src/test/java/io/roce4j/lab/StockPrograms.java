package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** A stock program of Linux in guest b, paired with its counterpart of ours. */
record StockPrograms(
        String name, boolean ipv6, String theirServer, String theirClient, String ours, String theySay, String weSay) {
    private static final String MAIN = "io.roce4j.cli.Main ";
    private static final String PEERS = "io.roce4j.samples.peers.";

    /** When its work is done, rping 44 closes the event channel under its own CM thread, which may then exit with 255. */
    private static final String RPING_EXIT_RACE = "rdma_get_cm_event: Bad file descriptor";

    static final StockPrograms RPING = rping("rping", false);
    static final StockPrograms WRITE_BW = perftest("write", 2, "65536\\s+40 ");

    static final List<StockPrograms> ALL = List.of(
            RPING,
            rping("rping over IPv6", true),
            example("ucmatose"),
            example("udaddy"),
            new StockPrograms(
                    "ibv_rc_pingpong",
                    false,
                    "ibv_rc_pingpong -g 1 -c -n 20",
                    "ibv_rc_pingpong -g 1 -c -n 20 PEER",
                    PEERS + "RcPingPong 20 SELF",
                    "20 iters in",
                    "20 round trips"),
            WRITE_BW,
            perftest("read", 1, "65536\\s+20 "),
            perftest("send", 1, "65536\\s+20 "),
            perftest("atomic", 1, "8\\s+20 "));

    private static StockPrograms rping(String name, boolean ipv6) {
        return new StockPrograms(
                name,
                ipv6,
                "rping -s -V -v -S 9000 -a SELF | cut -c-60; exit $PIPESTATUS",
                "rping -c -V -v -S 9000 -C 5 -a PEER | cut -c-60; exit $PIPESTATUS",
                MAIN + "ping --size 9000 --count 5 --bind SELF",
                "ping data: \\w+-ping-4",
                "5 pings(, 0 with wrong data| to )");
    }

    private static StockPrograms example(String name) {
        return new StockPrograms(
                name,
                false,
                name,
                name + " -s PEER",
                PEERS + "CmExamplePeer " + name + " SELF",
                "data transfers complete",
                "test complete");
    }

    private static StockPrograms perftest(String operation, int queuePairs, String row) {
        String theirs = "ib_%s_bw -F -x 1 -u 18 -n 20 -q %d".formatted(operation, queuePairs);
        String ours =
                MAIN + "perf %s --iterations 20 --timeout 18 --qps %d --bind SELF".formatted(operation, queuePairs);
        return new StockPrograms(
                "ib_" + operation + "_bw",
                false,
                theirs,
                theirs + " PEER",
                ours,
                row,
                ": " + 20 * queuePairs + " messages");
    }

    /** Runs the pair with one side as the server; both must end with status 0 and say that the work was done. */
    void run(Lab lab, boolean weServe) throws Exception {
        String guest = Node.B.address(ipv6);
        String host = Node.HOST.address(ipv6);
        Verdicts.watch(lab, lab + " " + name + (weServe ? " to us" : " from us"), () -> {
            try (Program server = weServe
                            ? java(lab, ours.replace("SELF", host)).awaitOutput("listening")
                            : lab.guestServer(Node.B, theirServer.replace("SELF", guest));
                    Program client = weServe
                            ? lab.guest(Node.B, theirClient.replace("PEER", host))
                            : java(lab, ours.replace("SELF", host) + " " + guest)) {
                for (Program side : List.of(client, server)) {
                    assertThat(side.exitStatus() == 0 || side.output().contains(RPING_EXIT_RACE))
                            .as("client: %s%nserver: %s", client.output(), server.output())
                            .isTrue();
                }
                assertThat((weServe ? server : client).output()).containsPattern(weSay);
                assertThat((weServe ? client : server).output())
                        .containsPattern(theySay)
                        .doesNotContain("invalid data");
            }
        });
    }

    static Program java(Lab lab, String commandLine) {
        String[] classAndArguments = commandLine.split(" ", 2);
        return lab.java(classAndArguments[0], classAndArguments[1].split(" "));
    }

    @Override
    public String toString() {
        return name;
    }
}
