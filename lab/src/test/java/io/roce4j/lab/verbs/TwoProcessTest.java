package io.roce4j.lab.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TwoProcessTest {
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final List<String> AS_THIS_USER = List.of(JAVA, "-cp", System.getProperty("java.class.path"));

    private Process sender;
    private Process receiver;

    @AfterEach
    void endProcesses() {
        Stream.of(sender, receiver).filter(Objects::nonNull).forEach(Process::destroyForcibly);
    }

    @Test
    void checksumsAgree() throws IOException {
        start(AS_THIS_USER, 64);
        assertThat(line(receiver)).matches(".+ \\d+").isEqualTo(line(sender));
    }

    @Test
    @Tag("external")
    void tenGibibytesArriveWithoutPrivileges(@TempDir Path directory) throws IOException {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path jar = Files.copy(
                Path.of(System.getProperty("roce4j.root"), "cli/target/roce.jar"), directory.resolve("roce.jar"));
        Path program = directory.resolve(StreamProcess.class.getName().replace('.', '/') + ".class");
        Files.createDirectories(program.getParent());
        Files.copy(StreamProcess.class.getResourceAsStream("StreamProcess.class"), program);
        start(
                List.of(
                        "setpriv",
                        "--reuid=65534",
                        "--regid=65534",
                        "--clear-groups",
                        JAVA,
                        "-cp",
                        jar + File.pathSeparator + directory),
                10 << 10);
        assertThat(line(receiver)).matches("nobody \\d+").isEqualTo(line(sender));
    }

    @Test
    void killingTheReceiverGivesTheSenderRetryExceeded() throws IOException {
        start(AS_THIS_USER, Integer.MAX_VALUE);
        receiver.destroyForcibly();
        assertThat(line(sender)).isEqualTo("RETRY_EXCEEDED");
    }

    private void start(List<String> java, int mebibytes) throws IOException {
        sender = launch(java, "send", mebibytes);
        receiver = launch(java, "receive", mebibytes);
        tell(sender, line(receiver));
        tell(receiver, line(sender));
        assertThat(List.of(line(sender), line(receiver))).containsOnly("ready");
        tell(receiver, "go");
        tell(sender, "go");
        assertThat(List.of(line(sender), line(receiver))).containsOnly("flowing");
    }

    private static Process launch(List<String> java, String role, int mebibytes) throws IOException {
        List<String> command = new ArrayList<>(java);
        command.addAll(List.of(StreamProcess.class.getName(), role, Integer.toString(mebibytes)));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static String line(Process process) throws IOException {
        return process.inputReader().readLine();
    }

    private static void tell(Process process, String line) throws IOException {
        process.outputWriter().append(line).append('\n').flush();
    }
}
