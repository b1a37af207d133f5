package io.roce4j.cli;

import io.roce4j.probe.Target;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which {@code probe} and {@code fuzz} name their target. */
final class TargetOptions {
    @Option(names = "--self", description = "Test this program's own responder, in process.")
    boolean self;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "The local address to send from.")
    @Nullable
    InetAddress bind;

    @Option(names = "--peer", paramLabel = "ADDRESS", description = "The device to test, which must be your own.")
    @Nullable
    InetAddress peer;

    @Option(
            names = "--agent",
            paramLabel = "COMMAND",
            description = "A shell command that runs verbs-shell on the peer.")
    @Nullable
    String agent;

    @Option(
            names = "--gid",
            paramLabel = "INDEX",
            description = "The peer's RoCEv2 GID index (default: 1 for IPv4, 2 for IPv6).")
    @Nullable
    Integer gid;

    @Option(names = "--mtu", paramLabel = "BYTES", description = "The path MTU; for fuzz, the largest (default: 1024).")
    @Nullable
    Integer mtu;

    @Option(names = "--rate", paramLabel = "N", description = "The most packets a second to a peer (default: 1000).")
    @Nullable
    Integer rate;

    @Option(
            names = "--timeout",
            paramLabel = "MS",
            description = "How long to wait for an answer that is owed (default: 2000).")
    @Nullable
    Long timeout;

    @Option(names = "--quiet-time", paramLabel = "MS", description = "How long counts as silence (default: 25).")
    @Nullable
    Long quietTime;

    @Option(names = "--extended", description = "Also send FLUSH and ATOMIC WRITE, which may crash Linux before 6.2.")
    boolean extended;

    @Option(names = "--dangerous", description = "Also send every packet that may crash the peer's kernel.")
    boolean dangerous;

    @Option(names = "--out", paramLabel = "DIR", description = "Where to save failures (default: ${DEFAULT-VALUE}).")
    Path out = Path.of("roce-failures");

    @Option(names = "--json", description = "Print the report as JSON.")
    boolean json;

    /**
     * @param withoutAgent makes the target from the two addresses, if the user has described a QP
     * @param ways how this command can reach a peer, for messages
     */
    Target target(@Nullable BiFunction<InetAddress, InetAddress, Target> withoutAgent, String ways) {
        if (Files.exists(out) && !Files.isDirectory(out)) {
            throw new IllegalArgumentException("--out " + out + " is not a directory");
        }
        Target target;
        if (self && bind == null && peer == null && agent == null && withoutAgent == null) {
            target = Target.self();
        } else if (!self && bind != null && peer != null && agent != null && withoutAgent == null) {
            target = Target.withAgent(bind, peer, agent);
        } else if (!self && bind != null && peer != null && agent == null && withoutAgent != null) {
            target = withoutAgent.apply(bind, peer);
        } else {
            throw new IllegalArgumentException("name one target: either --self, or --bind and --peer with " + ways);
        }
        Optional.ofNullable(gid).ifPresent(target::gidIndex);
        Optional.ofNullable(mtu).ifPresent(target::mtu);
        Optional.ofNullable(rate).ifPresent(target::rate);
        Optional.ofNullable(timeout).map(Duration::ofMillis).ifPresent(target::timeout);
        Optional.ofNullable(quietTime).map(Duration::ofMillis).ifPresent(target::quietTime);
        if (dangerous) {
            return target.allowDangerous();
        }
        return extended ? target.allowExtended() : target;
    }
}
