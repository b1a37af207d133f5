package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The modes of perftest that {@code roce perf} does not speak end with status 2, their name and no figures. */
@Tag("lab")
class PerftestModesLabTest {
    private final Lab lab = Lab.shared();

    @ParameterizedTest
    @CsvSource({
        "ib_send_bw -c UD, send, -c UD",
        "ib_write_bw -c UC, write, -c UC",
        "ib_write_bw -b, write, -b",
        "ib_send_bw -b, send, -b",
        "ib_write_bw -R, write, -R",
        "ib_write_lat, write, _lat",
        "ib_read_lat, read, _lat"
    })
    void aModeIsRefusedByName(String program, String operation, String name) {
        String theirs = program + " -F -x 1 -u 18 -n 20 -s 1024";
        String ours = "perf " + operation + " --iterations 20 --size 1024 --timeout 15 --bind " + Node.HOST.ipv4();
        try (Program server = lab.roce(ours.split(" ")).awaitOutput("listening");
                Program client = lab.guest(Node.B, theirs + " " + Node.HOST.ipv4())) {
            assertRefused(server, name);
        } finally {
            stop(program);
        }
        try (Program server = lab.guestServer(Node.B, theirs);
                Program client = lab.roce((ours + " " + Node.B.ipv4()).split(" "))) {
            assertRefused(client, name);
        } finally {
            stop(program);
        }
    }

    private static void assertRefused(Program ours, String name) {
        int status = ours.exitStatus();
        // What follows the cause is advice, which lists every option.
        assertThat(ours.output().split("which roce perf does not speak", -1))
                .as(ours.output())
                .hasSize(2)
                .satisfies(parts -> assertThat(parts[0]).contains(name).doesNotContain("messages"));
        assertThat(status).isEqualTo(2);
    }

    /** perftest spins for ever once its peer has gone. */
    private void stop(String program) {
        String name = program.split(" ", 2)[0];
        lab.guest(Node.B, "while pid=$(pidof " + name + "); do kill -9 $pid; sleep 0.1; done")
                .succeed();
    }
}
