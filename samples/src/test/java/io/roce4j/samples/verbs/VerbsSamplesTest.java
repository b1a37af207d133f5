package io.roce4j.samples.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

@Timeout(120)
class VerbsSamplesTest {
    @Test
    void moveRegion() throws Throwable {
        assertThat(outputOf(() -> MoveRegion.main(new String[0])))
                .containsExactly(
                        "the protection domain cannot be closed while in use by 1 memory region",
                        "SEND: REMOTE_OPERATION_ERROR",
                        "client request 11: FLUSHED",
                        "server request 1: LOCAL_QP_OPERATION_ERROR",
                        "server request 2: FLUSHED",
                        "server request 3: FLUSHED",
                        "SEND after recovery: SUCCESS",
                        "received hello");
    }

    @Test
    void revokeWindow() throws Throwable {
        assertThat(outputOf(() -> RevokeWindow.main(new String[0])))
                .containsExactly(
                        "bind: SUCCESS",
                        "WRITE: SUCCESS",
                        "invalidate: SUCCESS",
                        "WRITE after invalidate: REMOTE_ACCESS_ERROR",
                        "bind without the bind right: WINDOW_BIND_ERROR",
                        "WRITE with a key made from the region's: REMOTE_ACCESS_ERROR");
    }

    @Test
    void revokeWrite() throws Throwable {
        assertThat(outputOf(() -> RevokeWrite.main(new String[0])))
                .containsExactly(
                        "WRITE: SUCCESS",
                        "READ after re-registration: SUCCESS",
                        "WRITE after re-registration: REMOTE_ACCESS_ERROR");
    }

    private static List<String> outputOf(Executable program) throws Throwable {
        PrintStream original = System.out;
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));
        try {
            program.execute();
        } finally {
            System.setOut(original);
        }
        return output.toString(StandardCharsets.UTF_8).lines().toList();
    }
}
