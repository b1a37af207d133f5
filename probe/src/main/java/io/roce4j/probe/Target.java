package io.roce4j.probe;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.Frame;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Remote;
import io.roce4j.probe.internal.Retries;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Wiring;
import io.roce4j.transport.QpType;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The device to test. There is no default remote target, and packets go only from the local address to the named
 * peer. Each setter checks its value, then changes and returns this object.
 */
public final class Target {
    private final @Nullable InetAddress local;
    private final @Nullable InetAddress peer;
    private final @Nullable String agent;
    private final @Nullable Connection queuePair;
    private final Set<Need> lacks = EnumSet.noneOf(Need.class);
    private @Nullable Path simulation;
    private @Nullable String resetCommand;
    private @Nullable String sendCommand;
    private long mac;
    private long keyLength;
    private Retries retries = Retries.NOT_GIVEN;
    private Function<Frame, String> icrcDiagnosis = frame -> "";
    private final Set<Hazard> allowed = EnumSet.noneOf(Hazard.class);
    private int mtu = 1024;
    private int gidIndex = -1;
    private int rate = 1000;
    private @Nullable Duration timeout;
    private @Nullable Duration quiet;

    private Target(
            @Nullable InetAddress local,
            @Nullable InetAddress peer,
            @Nullable String agent,
            @Nullable Connection queuePair) {
        this.local = local;
        this.peer = peer;
        this.agent = agent;
        this.queuePair = queuePair;
    }

    /** This library's own responder, in process, on a simulated network. */
    public static Target self() {
        return new Target(null, null, null, null);
    }

    /** A peer on which {@code command}, run by {@code sh -c}, speaks for a verbs-shell. */
    public static Target withAgent(InetAddress local, InetAddress peer, String command) {
        checkAddresses(local, peer);
        if (command.isBlank()) {
            throw new IllegalArgumentException("the agent command is empty");
        }
        return new Target(local, peer, command, null);
    }

    /**
     * A peer without verbs. Its RC QP is connected to {@code local}, expects {@code psn} and has no receives posted.
     * {@code rkey} grants WRITE, READ and atomics on four MTUs from {@code address}, which will be overwritten.
     */
    public static Target withQueuePair(
            InetAddress local, InetAddress peer, int qpNumber, int psn, int rkey, long address) {
        checkAddresses(local, peer);
        Limits.check("the QP number", qpNumber, 2, PacketView.MULTICAST_QP - 1L);
        Limits.check("the PSN", psn, 0, Psn.MASK);
        if (address % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    "the address must be a multiple of 8 for atomics, not 0x" + Long.toHexString(address));
        }
        return new Target(
                local,
                peer,
                null,
                new Connection(QpType.RC, qpNumber, Connection.UNKNOWN_QP, psn, 0, address, Map.of(Key.REGION, rkey)));
    }

    private static void checkAddresses(InetAddress local, InetAddress peer) {
        for (InetAddress address : List.of(local, peer)) {
            if (address.isAnyLocalAddress()
                    || address.isMulticastAddress()
                    || address.getHostAddress().equals("255.255.255.255")) {
                throw new IllegalArgumentException(address.getHostAddress() + " is not the address of one host");
            }
        }
        if (local.equals(peer) || local.getAddress().length != peer.getAddress().length) {
            throw new IllegalArgumentException("the local address " + local.getHostAddress() + " and the peer "
                    + peer.getHostAddress() + " must differ, and be of one IP version");
        }
    }

    /** Sets the path MTU, which is otherwise 1024. */
    public Target mtu(int bytes) {
        mtu = Mtu.require(bytes);
        return this;
    }

    /** Sets the index of the peer's RoCEv2 GID. The agent otherwise takes 1 for IPv4 and 2 for IPv6, as on rxe. */
    public Target gidIndex(int index) {
        Limits.check("the GID index", index, 0, 255);
        gidIndex = index;
        return this;
    }

    /** Sets the most packets a second that a remote peer gets, which is otherwise 1,000. */
    public Target rate(int packetsPerSecond) {
        Limits.check("the rate", packetsPerSecond, 1, 100_000);
        rate = packetsPerSecond;
        return this;
    }

    /** Sets how long to wait for an answer that a remote peer owes, which is otherwise 2 s, or 200 us in a simulation. */
    public Target timeout(Duration time) {
        checkTime("the timeout", time);
        timeout = time;
        return this;
    }

    /** Sets how long a remote peer must send nothing to count as silent, which is otherwise 25 ms, or 5 us in a simulation. */
    public Target quietTime(Duration time) {
        checkTime("the quiet time", time);
        quiet = time;
        return this;
    }

    /** Also sends a remote peer the packets that may crash its kernel. */
    public Target allowDangerous() {
        allowed.add(Hazard.DANGEROUS);
        return allowExtended();
    }

    /** Also sends a remote peer FLUSH and ATOMIC WRITE, which are dangerous to a kernel that lacks them. */
    public Target allowExtended() {
        allowed.add(Hazard.EXTENDED);
        return this;
    }

    /** Reaches the fixed device through the HDL simulation that listens on this Unix socket, and in its time. */
    public Target simulatedAt(Path socket) {
        requireFixed("a simulation");
        simulation = socket;
        return this;
    }

    /** Sets the 48-bit MAC address of a simulated device, which is otherwise asked for by ARP. */
    public Target mac(long address) {
        Limits.check("a MAC address", address, 1, (1L << 48) - 1);
        mac = address;
        return this;
    }

    /** Has {@code sh -c} run this to bring a fixed device's QP back to its first state. */
    public Target resetCommand(String command) {
        resetCommand = checkCommand("a reset command", command);
        return this;
    }

    /** Has {@code sh -c} run this to make a fixed device send the request that the {@code ROCE_} variables describe. */
    public Target sendCommand(String command) {
        sendCommand = checkCommand("a send command", command);
        return this;
    }

    /** Says that a fixed device's key covers exactly this many bytes. The last four MTUs will be overwritten too. */
    public Target keyLength(long bytes) {
        requireFixed("a length");
        if (bytes <= 0 || bytes % Long.BYTES != 0) {
            throw new IllegalArgumentException("the key's length must be a multiple of 8, above 0, not " + bytes);
        }
        keyLength = bytes;
        return this;
    }

    /** Says that a fixed device lacks something. Without {@link Need#READ} its memory is not judged. */
    public Target without(Need need) {
        lacks.add(need);
        return this;
    }

    /** Sets the requester's timeout code or, of a fixed device, says what it is. */
    public Target ackTimeout(int code) {
        Limits.check("the ACK timeout code", code, 0, 31);
        retries = new Retries(code, retries.count(), retries.rnrCount());
        return this;
    }

    /** Sets the requester's retry count or, of a fixed device, says what it is. */
    public Target retryCount(int count) {
        Limits.check("the retry count", count, 0, 7);
        retries = new Retries(retries.timeout(), count, retries.rnrCount());
        return this;
    }

    /** Sets the requester's RNR retry count or, of a fixed device, says what it is. */
    public Target rnrRetry(int count) {
        Limits.check("the RNR retry count", count, 0, 7);
        retries = new Retries(retries.timeout(), retries.count(), count);
        return this;
    }

    /** Adds what {@code diagnosis} says of a frame with a wrong ICRC to the failure's message. */
    public Target diagnoseIcrcWith(Function<Frame, String> diagnosis) {
        icrcDiagnosis = diagnosis;
        return this;
    }

    private void requireFixed(String what) {
        if (queuePair == null) {
            throw new IllegalArgumentException(what + " is for a device with one fixed QP");
        }
    }

    private String checkCommand(String what, String command) {
        requireFixed(what);
        if (command.isBlank()) {
            throw new IllegalArgumentException(what + " is empty");
        }
        return command;
    }

    private static void checkTime(String what, Duration time) {
        if (time.isNegative() || time.isZero() || time.compareTo(Duration.ofSeconds(30)) > 0) {
            throw new IllegalArgumentException(what + " must be above 0 and at most 30 s");
        }
    }

    Retries retries() {
        return retries;
    }

    int pathMtu() {
        return mtu;
    }

    Session open(long seed) throws IOException {
        if (local == null || peer == null) {
            return Session.self(seed);
        }
        boolean simulated = simulation != null;
        Set<Hazard> hazards = EnumSet.copyOf(allowed);
        if (simulated) {
            hazards.add(Hazard.DANGEROUS);
        }
        Remote remote = new Remote(
                local,
                peer,
                gidIndex,
                rate,
                timeout != null ? timeout : simulated ? Duration.ofNanos(200_000) : Duration.ofSeconds(2),
                quiet != null ? quiet : simulated ? Duration.ofNanos(5_000) : Duration.ofMillis(25),
                hazards,
                icrcDiagnosis);
        if (queuePair == null) {
            return Session.withAgent(remote, Objects.requireNonNull(agent), mtu);
        }
        if (keyLength > 0 && keyLength < (long) Plan.REGION_MTUS * mtu) {
            throw new IllegalArgumentException(
                    "the key must cover four MTUs, which are " + Plan.REGION_MTUS * mtu + " bytes, not " + keyLength);
        }
        Wiring wiring = new Wiring(
                queuePair.qpNumber(),
                queuePair.firstPsn(),
                queuePair.key(Key.REGION),
                queuePair.address(),
                keyLength,
                mtu,
                retries,
                Set.copyOf(lacks),
                resetCommand,
                sendCommand);
        return simulation == null
                ? Session.withoutAgent(remote, wiring)
                : Session.simulation(remote, wiring, simulation, mac);
    }

    @Override
    public String toString() {
        return peer == null ? "self" : peer.getHostAddress();
    }
}
