package io.roce4j.run;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.run.internal.control.ControlSocket;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A {@code roce run} in another process. */
public final class RunningJob {
    static final String STATUS = "status";
    static final String ENVIRONMENT = "environment";
    static final String FAULT = "fault ";
    static final String DIRECTORY = "ROCE_RUN_DIRECTORY";

    private final Path directory;

    private RunningJob(Path directory) {
        this.directory = directory;
    }

    /** Returns the run that this process is part of. */
    public static RunningJob around() {
        String directory = System.getenv(DIRECTORY);
        if (directory == null) {
            throw new IllegalArgumentException("this is not inside a roce run: name one with --job and its PID");
        }
        return new RunningJob(Path.of(directory));
    }

    /** Returns the run with this PID, which may also be that of a program in it. */
    public static RunningJob of(long pid) {
        ProcessHandle process = ProcessHandle.of(pid)
                .orElseThrow(() -> new IllegalArgumentException("--job: there is no process " + pid));
        // A run within a run has the outer one's variables, and so has its device. Its command is the newest child.
        Stream<ProcessHandle> children = process.children()
                .sorted(Comparator.comparingLong(ProcessHandle::pid).reversed());
        return Stream.concat(children, Stream.of(process))
                .flatMap(candidate -> directoryOf(candidate).stream())
                .findFirst()
                .map(RunningJob::new)
                .orElseThrow(() -> new IllegalArgumentException(
                        "--job: process " + pid + " is no roce run of yours, or its command has not started yet"));
    }

    /** Returns the state of its devices and queue pairs. */
    public RunStatus status() throws IOException {
        return new ObjectMapper().readValue(ask(STATUS), RunStatus.class);
    }

    /** Starts a fault, as {@code --fault} does. */
    public void inject(String fault) throws IOException {
        ask(FAULT + fault);
    }

    /** Returns the variables to add to this process's own, for a program to join the run. */
    public Map<String, String> environment() throws IOException {
        return withInherited(new ObjectMapper().readerForMapOf(String.class).readValue(ask(ENVIRONMENT)));
    }

    static Map<String, String> withInherited(Map<String, String> variables) {
        Map<String, String> all = new HashMap<>(variables);
        for (String list : List.of("LD_PRELOAD", "ASAN_OPTIONS")) {
            String inherited = System.getenv().getOrDefault(list, "");
            all.computeIfPresent(list, (name, ours) -> inherited.isEmpty() ? ours : ours + ":" + inherited);
        }
        return all;
    }

    private String ask(String question) throws IOException {
        try {
            return ControlSocket.ask(directory, question);
        } catch (IOException e) {
            throw new IOException("the run has ended, or is another user's: " + e.getMessage(), e);
        }
    }

    private static Optional<Path> directoryOf(ProcessHandle process) {
        try {
            String variables = new String(
                    Files.readAllBytes(Path.of("/proc/" + process.pid() + "/environ")), StandardCharsets.ISO_8859_1);
            return Arrays.stream(variables.split("\0", -1))
                    .filter(variable -> variable.startsWith(DIRECTORY + "="))
                    .findFirst()
                    .map(variable -> Path.of(variable.substring(DIRECTORY.length() + 1)));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
