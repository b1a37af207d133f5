package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The same stock program on both sides: on real rxe, and as "nobody" under the archive's {@code roce run}. */
@Tag("lab")
class RunLabTest {
    private static final String PERFTEST = " -F -u 18 -n 20";

    private final Lab lab = Lab.shared();

    @BeforeAll
    static void unpack() {
        String command = "mkdir archive && tar -xzf \"$0\"/cli/target/roce4j-*.tar.gz --strip-components=1 -C archive";
        Lab.shared().host("sh", "-c", command, Lab.ROOT.toString()).succeed();
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void rping(boolean weServe) throws Exception {
        String rping = "rping -V -v -S 2000 -C 5";
        pair(weServe, rping + " -s", rping + " -c -a ", "ping data: rdma-ping-4");
    }

    @ParameterizedTest
    @CsvSource({
        "ib_write_bw -x 1, true, 65536",
        "ib_write_bw -x 1, false, 65536",
        "ib_read_bw -x 1, true, 65536",
        "ib_read_bw -x 1, false, 65536",
        "ib_send_lat -x 1, true, 2",
        "ib_send_lat -x 1, false, 2",
        "ib_atomic_bw -x 1, true, 8",
        "ib_atomic_bw -x 1, false, 8"
    })
    void perftest(String program, boolean weServe, int size) throws Exception {
        pair(weServe, program + PERFTEST, program + PERFTEST + " ", "\\b" + size + "\\s+20 ");
    }

    private void pair(boolean weServe, String serve, String connect, String clientSays) throws Exception {
        Verdicts.watch(lab, "run " + serve + (weServe ? " to us" : " from us"), () -> {
            try (Program server = weServe ? listening(serve) : lab.guestServer(Node.B, serve);
                    Program client =
                            weServe ? lab.guest(Node.B, connect + Node.HOST.ipv4()) : run(connect + Node.B.ipv4())) {
                assertThat(client.succeed()).containsPattern(clientSays);
                server.succeed();
            }
        });
    }

    /** rping tells that it listens only among its debugging lines, and perftest just before it does. */
    private Program listening(String command) {
        if (command.startsWith("rping")) {
            return run(command + " -d").awaitOutput("rdma_listen");
        }
        Program server = run(command);
        lab.host("timeout", "60", "sh", "-c", "until ss -Hltn 'sport = 18515' | grep -q .; do sleep 0.1; done")
                .succeed();
        return server;
    }

    private Program run(String command) {
        String line = "XDG_CACHE_HOME=$PWD/files exec archive/bin/roce run --bind %s -- stdbuf -oL %s";
        return lab.user("sh", "-c", line.formatted(Node.HOST.ipv4(), command));
    }
}
