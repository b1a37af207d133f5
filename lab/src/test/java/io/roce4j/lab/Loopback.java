package io.roce4j.lab;

import java.util.List;
import java.util.stream.Stream;

/** Two loopback addresses that no other run of the tests uses, and command lines for the tests' class path. */
public final class Loopback {
    private static final long PID = ProcessHandle.current().pid();
    private static final String NETWORK = "127." + (1 + (PID >> 8) % 254) + "." + PID % 256 + ".";
    private static final List<String> JAVA = List.of(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"));

    public static final String LOCAL = NETWORK + 61;
    public static final String PEER = NETWORK + 62;

    private Loopback() {}

    /** Runs a class below {@code io.roce4j}, with arguments that spaces separate. */
    public static ProcessBuilder java(String mainClass, String arguments) {
        Stream<String> words = Stream.of(("io.roce4j." + mainClass + " " + arguments).split(" "));
        return new ProcessBuilder(Stream.concat(JAVA.stream(), words).toList());
    }
}
