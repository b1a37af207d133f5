package io.roce4j.cli;

import io.roce4j.tools.perf.FixedPeer;
import io.roce4j.tools.perf.Workload;
import io.roce4j.transport.RemoteAddress;
import java.net.InetAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which {@code perf} faces a device whose connection is wired in. */
final class FixedPeerOptions {
    @Option(
            names = "--qpn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "PEER is a fixed device with this RC QP. Nothing is exchanged over TCP.")
    private @Nullable Long qpn;

    @Option(
            names = "--own-qpn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The QP that it sends to. Default: the same number.")
    private @Nullable Long ownQpn;

    @Option(
            names = "--psn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The PSN of the first request. Default: 0.")
    private @Nullable Long psn;

    @Option(
            names = "--rkey",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The key in the requests.")
    private @Nullable Long rkey;

    @Option(
            names = "--va",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The address in the requests.")
    private @Nullable Long va;

    @Option(names = "--respond", description = "The fixed device sends the requests, and this side answers.")
    boolean respond;

    Optional<FixedPeer> peer(@Nullable InetAddress address, Workload workload) {
        if (qpn == null) {
            if (respond || Stream.of(ownQpn, psn, rkey, va).anyMatch(Objects::nonNull)) {
                throw new IllegalArgumentException(
                        "--own-qpn, --psn, --rkey, --va and --respond are for a fixed device: give its --qpn");
            }
            return Optional.empty();
        }
        if (address == null) {
            throw new IllegalArgumentException("--qpn needs PEER, the device's address");
        }
        if (workload.operation() != Workload.Operation.SEND && (rkey == null || va == null)) {
            throw new IllegalArgumentException("every operation but send needs --rkey and --va");
        }
        if (respond && workload.latency()) {
            throw new IllegalArgumentException("only the side that sends the requests can measure --latency");
        }
        return Optional.of(new FixedPeer(
                address,
                Converters.bits("--qpn", qpn, 24),
                Converters.bits("--own-qpn", Objects.requireNonNullElse(ownQpn, qpn), 24),
                Converters.bits("--psn", Objects.requireNonNullElse(psn, 0L), 24),
                new RemoteAddress(
                        Objects.requireNonNullElse(va, 0L),
                        Converters.bits("--rkey", Objects.requireNonNullElse(rkey, 0L), 32))));
    }
}
