package io.roce4j.probe;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Remote;
import io.roce4j.probe.internal.Session;
import io.roce4j.transport.QpType;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The responder to test. There is no default remote target, and packets go only from the local address to the named
 * peer. Each setter checks its value, then changes and returns this object.
 */
public final class Target {
    private final @Nullable InetAddress local;
    private final @Nullable InetAddress peer;
    private final @Nullable String agent;
    private final @Nullable Connection queuePair;
    private final Set<Hazard> allowed = EnumSet.noneOf(Hazard.class);
    private int mtu = 1024;
    private int gidIndex = -1;
    private int rate = 1000;
    private Duration timeout = Duration.ofSeconds(2);
    private Duration quiet = Duration.ofMillis(25);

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

    /** Sets how long to wait for an answer that a remote peer owes, which is otherwise 2 s. */
    public Target timeout(Duration time) {
        Limits.check("the timeout in milliseconds", time.toMillis(), 1, 30_000);
        timeout = time;
        return this;
    }

    /** Sets how long a remote peer must send nothing to count as silent, which is otherwise 25 ms. */
    public Target quietTime(Duration time) {
        Limits.check("the quiet time in milliseconds", time.toMillis(), 1, 30_000);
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

    int pathMtu() {
        return mtu;
    }

    @Nullable
    Connection queuePair() {
        return queuePair;
    }

    Session open(long seed) throws IOException {
        if (local == null || peer == null) {
            return Session.self(seed);
        }
        Remote remote = new Remote(local, peer, gidIndex, rate, timeout, quiet, Set.copyOf(allowed));
        return agent == null ? Session.withoutAgent(remote) : Session.withAgent(remote, agent, mtu);
    }

    @Override
    public String toString() {
        return peer == null ? "self" : peer.getHostAddress();
    }
}
