package io.roce4j.lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A running rxe lab of its own name. It needs root; the Java programs that it starts run as "nobody". */
public final class Lab implements AutoCloseable {
    /** The checkout's root, from the system property {@code roce4j.root}. */
    public static final Path ROOT =
            Path.of(System.getProperty("roce4j.root", ".")).toAbsolutePath();

    private static final Path SCRIPT = ROOT.resolve("lab/rxe-lab");
    private static final String JAVA = System.getProperty("java.home") + "/bin/java";
    private static final AtomicInteger STARTED = new AtomicInteger();
    private static @Nullable Lab shared;

    private final String name = "roce4j-" + ProcessHandle.current().pid() + "-" + STARTED.incrementAndGet();
    private final String kernel;
    private final Path scratch;

    private Lab(String kernel) {
        this.kernel = kernel;
        try {
            scratch = Files.createTempDirectory("roce4j-lab");
            Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxr-xr-x"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /** Returns the lab that all tests of this JVM share: both guests on Linux 6.12, booted at first use. */
    public static synchronized Lab shared() {
        if (shared == null) {
            shared = start("6.12", Node.A, Node.B);
        }
        return shared;
    }

    /** Boots guests on Linux "6.12" or "6.1". They stop at {@link #close} or with the JVM. */
    public static Lab start(String kernel, Node... guests) {
        Lab lab = new Lab(kernel);
        lab.script(List.of("up"), Arrays.stream(guests).map(Node::toString)).succeed();
        // The checkout may lie where "nobody" cannot read.
        lab.host(
                        "sh",
                        "-c",
                        "cp \"$0/cli/target/roce.jar\" . && cp -r \"$0/samples/target/classes\" ."
                                + " && chmod -R a+rX . && install -d -o 65534 files",
                        ROOT.toString())
                .succeed();
        return lab;
    }

    /** Returns a directory in which programs run as "nobody" may write. */
    public Path files() {
        return scratch.resolve("files");
    }

    /** Starts a shell command in a guest. It is stopped after two minutes. */
    public Program guest(Node guest, String command) {
        return script(List.of("run", guest.toString()), Stream.of("timeout 120 bash -c " + quoted(command)))
                .endInput();
    }

    /** Starts a server in a guest and waits until it listens, through RDMA-CM or on a TCP port of its own. */
    public Program guestServer(Node guest, String command) {
        Program server = guest(guest, command);
        guest(
                        guest,
                        "until { rdma resource show cm_id; ss -Hltn 'sport != 7000'; } | grep -q LISTEN;"
                                + " do sleep 0.1; done")
                .succeed();
        return server;
    }

    /** Starts a program of this machine on the lab's network, as root. */
    public Program host(String... command) {
        return script(List.of("host"), Arrays.stream(command));
    }

    /** Starts a program of this machine on the lab's network, without privileges. */
    public Program user(String... command) {
        return script(List.of("user"), Arrays.stream(command));
    }

    /** Starts the {@code roce} command on the lab's network, without privileges. */
    public Program roce(String... arguments) {
        return java("io.roce4j.cli.Main", arguments);
    }

    /** Starts a main class of the tool or of the samples on the lab's network, without privileges. */
    public Program java(String mainClass, String... arguments) {
        // The programs are short, so the quick compiler alone leaves the guests more of the cores.
        return script(
                List.of("user", JAVA, "-XX:TieredStopAtLevel=1", "-cp", "roce.jar:classes", mainClass),
                Arrays.stream(arguments));
    }

    /** Returns the command line that runs {@code verbs-shell} in a guest, for {@code roce probe --agent}. */
    public String verbsShellCommand(Node guest) {
        return "env RXE_LAB_NAME=%s %s run %s verbs-shell".formatted(name, quoted(SCRIPT.toString()), guest);
    }

    /** Starts a verbs endpoint on IPv4: {@code verbs-shell} in a guest, {@code roce agent} on the host. */
    public Endpoint endpoint(Node node) {
        return endpoint(node, false);
    }

    /** Starts a verbs endpoint on IPv4 or IPv6. */
    public Endpoint endpoint(Node node, boolean ipv6) {
        Program shell = node == Node.HOST
                ? roce("agent", "--bind", node.address(ipv6))
                : script(List.of("run", node.toString()), Stream.of("verbs-shell"));
        return new Endpoint(node, node.address(ipv6), shell);
    }

    /** Starts tcpdump on "br0", "tap-a", "tap-b" or "any". */
    public Recording record(String device, Path file) {
        return new Recording(this, device, file.toAbsolutePath(), "udp dst port 4791 or udp dst port 9");
    }

    /** The same for every frame, so that ARP, ICMP and tagged frames show too. */
    public Recording recordEverything(String device, Path file) {
        return new Recording(this, device, file.toAbsolutePath(), "");
    }

    /** Drops the IPv4 RoCE packets from one node to another that an nftables expression matches; "" matches all. */
    public PacketRule drop(Node from, Node to, String match) {
        return new PacketRule(this, from, to, match + " counter drop");
    }

    /** Drops a share of the IPv4 RoCE packets from one node to another, at random. */
    public PacketRule lose(Node from, Node to, int percent) {
        return drop(from, to, "numgen random mod 100 < " + percent);
    }

    /** Counts the IPv4 RoCE packets from one node to another. */
    public PacketRule count(Node from, Node to) {
        return new PacketRule(this, from, to, "counter");
    }

    @Override
    public String toString() {
        return "Linux " + kernel;
    }

    @Override
    public synchronized void close() {
        if (Files.exists(scratch)) {
            // Without root nothing came up, and "down" is refused too.
            script(List.of("down"), Stream.empty()).exitStatus();
            new Program(new ProcessBuilder("rm", "-rf", scratch.toString())).succeed();
        }
    }

    private static String quoted(String shellWord) {
        return "'" + shellWord.replace("'", "'\\''") + "'";
    }

    private Program script(List<String> verb, Stream<String> arguments) {
        List<String> command = new ArrayList<>(List.of(SCRIPT.toString()));
        command.addAll(verb);
        arguments.forEach(command::add);
        ProcessBuilder builder = new ProcessBuilder(command).directory(scratch.toFile());
        builder.environment().put("RXE_LAB_NAME", name);
        builder.environment().put("RXE_LAB_KERNEL", kernel);
        return new Program(builder);
    }
}
