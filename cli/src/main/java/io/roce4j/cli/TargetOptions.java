package io.roce4j.cli;

import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.NoRoceException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.probe.Need;
import io.roce4j.probe.Target;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which {@code probe} and {@code fuzz} name their target. */
final class TargetOptions {
    @Option(names = "--self", description = "Test this program's own device, in process.")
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
            names = "--qpn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "With no agent: the one RC QP of a fixed device.")
    @Nullable
    Long qpn;

    @Option(
            names = "--psn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The PSN that it expects.")
    @Nullable
    Long psn;

    @Option(
            names = "--rkey",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "A key for WRITE, READ and atomics.")
    @Nullable
    Long rkey;

    @Option(
            names = "--va",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The start of four MTUs to overwrite.")
    @Nullable
    Long va;

    @Option(
            names = "--length",
            paramLabel = "BYTES",
            converter = Converters.Unsigned.class,
            description = "How much the key covers from --va. Its last four MTUs are overwritten too.")
    @Nullable
    Long length;

    @Option(
            names = "--reset",
            paramLabel = "COMMAND",
            description = "A shell command that restores the QP after it has ended.")
    @Nullable
    String reset;

    @Option(
            names = "--send",
            paramLabel = "COMMAND",
            description = "A shell command that makes the device send the request in $ROCE_OP, $ROCE_LEN and so on.")
    @Nullable
    String send;

    @Option(
            names = "--post-rkey",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The R_Key that the requester has wired in (default: it is asked for 0x12345).")
    @Nullable
    Long postKey;

    @Option(
            names = "--post-va",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The address that it has wired in (default: it is asked for 0x20000000 and up).")
    @Nullable
    Long postAddress;

    @Option(
            names = "--sim",
            paramLabel = "SOCKET",
            description = "Exchange frames with the simulation on this Unix socket.")
    @Nullable
    Path sim;

    @Option(
            names = "--mac",
            paramLabel = "ADDRESS",
            converter = TargetValues.Mac.class,
            description = "The simulated device's MAC address (default: asked by ARP).")
    @Nullable
    Long mac;

    @Option(
            names = "--without",
            paramLabel = "NEED",
            converter = TargetValues.NeedName.class,
            split = ",",
            description = "Leave out what needs this, such as agent, responder, send, read, atomic, immediate, empty,"
                    + " padding, retransmission, naks, msn or icrc.")
    List<Need> without = new ArrayList<>();

    @Option(
            names = "--ack-timeout",
            paramLabel = "CODE",
            description = "The requester's timeout code: set by an agent, or as wired in.")
    @Nullable
    Integer ackTimeout;

    @Option(names = "--retry-count", paramLabel = "N", description = "Its retry count, likewise.")
    @Nullable
    Integer retryCount;

    @Option(names = "--rnr-retry", paramLabel = "N", description = "Its RNR retry count, likewise.")
    @Nullable
    Integer rnrRetry;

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
            converter = TargetValues.Time.class,
            description = "How long to wait for an answer that is owed (default: 2000; with --sim, 200us).")
    @Nullable
    Duration timeout;

    @Option(
            names = "--quiet-time",
            paramLabel = "MS",
            converter = TargetValues.Time.class,
            description = "How long counts as silence (default: 25; with --sim, 5us).")
    @Nullable
    Duration quietTime;

    @Option(names = "--extended", description = "Also send FLUSH and ATOMIC WRITE, which may crash Linux before 6.2.")
    boolean extended;

    @Option(names = "--dangerous", description = "Also send every packet that may crash the peer's kernel.")
    boolean dangerous;

    @Option(names = "--out", paramLabel = "DIR", description = "Where to save failures (default: ${DEFAULT-VALUE}).")
    Path out = Path.of("roce-failures");

    @Option(names = "--json", description = "Print the report as JSON.")
    boolean json;

    Target target() {
        boolean fixed = qpn != null || psn != null || rkey != null || va != null;
        if (Files.exists(out) && !Files.isDirectory(out)) {
            throw new IllegalArgumentException("--out " + out + " is not a directory");
        }
        Target target;
        if (self && bind == null && peer == null && agent == null && !fixed) {
            target = Target.self();
        } else if (!self && bind != null && peer != null && agent != null && !fixed) {
            target = Target.withAgent(bind, peer, agent);
        } else if (!self && bind != null && peer != null && agent == null && fixed) {
            target = fixedDevice(bind, peer);
        } else {
            throw new IllegalArgumentException(
                    "name one target: either --self, or --bind and --peer with --agent or with --qpn, --psn, --rkey and --va");
        }
        Optional.ofNullable(gid).ifPresent(target::gidIndex);
        Optional.ofNullable(mtu).ifPresent(target::mtu);
        Optional.ofNullable(rate).ifPresent(target::rate);
        Optional.ofNullable(timeout).ifPresent(target::timeout);
        Optional.ofNullable(quietTime).ifPresent(target::quietTime);
        Optional.ofNullable(length).ifPresent(target::keyLength);
        Optional.ofNullable(reset).ifPresent(target::resetCommand);
        Optional.ofNullable(send).ifPresent(target::sendCommand);
        Optional.ofNullable(postKey).ifPresent(key -> target.postKey(TargetValues.bits("--post-rkey", key, 32)));
        Optional.ofNullable(postAddress).ifPresent(target::postAddress);
        Optional.ofNullable(sim).ifPresent(target::simulatedAt);
        Optional.ofNullable(mac).ifPresent(target::mac);
        Optional.ofNullable(ackTimeout).ifPresent(target::ackTimeout);
        Optional.ofNullable(retryCount).ifPresent(target::retryCount);
        Optional.ofNullable(rnrRetry).ifPresent(target::rnrRetry);
        without.forEach(target::without);
        target.diagnoseIcrcWith(TargetOptions::diagnoseIcrc);
        if (dangerous) {
            return target.allowDangerous();
        }
        return extended ? target.allowExtended() : target;
    }

    private Target fixedDevice(InetAddress local, InetAddress device) {
        if (qpn != null && without.contains(Need.RESPONDER)) {
            return Target.withQueuePair(local, device, TargetValues.bits("--qpn", qpn, 24), 0, 0, 0);
        }
        if (qpn == null || psn == null || rkey == null || va == null) {
            throw new IllegalArgumentException("with no agent, give all of --qpn, --psn, --rkey and --va");
        }
        return Target.withQueuePair(
                local,
                device,
                TargetValues.bits("--qpn", qpn, 24),
                TargetValues.bits("--psn", psn, 24),
                TargetValues.bits("--rkey", rkey, 32),
                va);
    }

    private static String diagnoseIcrc(Frame frame) {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        analyzer.accept(frame);
        try {
            return analyzer.finish().findings().stream()
                    .filter(finding -> finding.rule().name().contains("ICRC"))
                    .map(finding -> finding.cause() == null
                            ? finding.message()
                            : finding.message() + " "
                                    + Objects.requireNonNullElse(
                                            finding.causeEvidence(),
                                            finding.cause().evidence()) + " "
                                    + finding.cause().advice())
                    .collect(Collectors.joining(" "));
        } catch (NoRoceException tooDamaged) {
            return "";
        }
    }
}
