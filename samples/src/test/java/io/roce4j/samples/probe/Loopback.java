package io.roce4j.samples.probe;

import io.roce4j.probe.Target;
import io.roce4j.samples.lab.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Two loopback addresses that no other run of the tests uses, and programs started from the tests' class path. */
final class Loopback {
    private static final long PID = ProcessHandle.current().pid();
    private static final String NETWORK = "127." + (128 + (PID >> 8) % 127) + "." + PID % 256 + ".";
    private static final List<String> JAVA = List.of(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"));

    static final String LOCAL = NETWORK + 61;
    static final String PEER = NETWORK + 62;

    /** Our own device, behind the commands of verbs-shell. */
    static final String AGENT = JAVA.stream().map(word -> "'" + word + "' ").collect(Collectors.joining())
            + "io.roce4j.cli.Main agent --bind " + PEER;

    private Loopback() {}

    static Target withAgent(String command) throws IOException {
        return Target.withAgent(InetAddress.getByName(LOCAL), InetAddress.getByName(PEER), command)
                .timeout(Duration.ofSeconds(20))
                .quietTime(Duration.ofMillis(2));
    }

    static Program java(String mainClass, String... arguments) {
        return new Program(new ProcessBuilder(Stream.of(JAVA, List.of(mainClass), List.of(arguments))
                .flatMap(List::stream)
                .toList()));
    }
}
