package io.roce4j.probe;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.Frame;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.script.Field;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/**
 * The device to test. There is no default remote target, and packets go only from the local address to the named
 * peer. Each setter checks its value, then changes and returns this object.
 */
public final class Target {
    final Settings settings = new Settings();

    private Target() {}

    /** This library's own responder, in process, on a simulated network. */
    public static Target self() {
        return new Target().allowDangerous().timeout(Duration.ofMillis(100));
    }

    /** A peer on which {@code command}, run by {@code sh -c}, speaks for a verbs-shell. */
    public static Target withAgent(InetAddress local, InetAddress peer, String command) {
        Limits.require(!command.isBlank(), "the agent command is empty");
        Target target = between(local, peer);
        target.settings.agent = command;
        return target;
    }

    /**
     * A peer without verbs. Its RC QP is connected to {@code local}, expects {@code psn} and has no receives posted.
     * {@code rkey} grants WRITE, READ and atomics on four MTUs from {@code address}, which will be overwritten.
     */
    public static Target withQueuePair(
            InetAddress local, InetAddress peer, int qpNumber, int psn, int rkey, long address) {
        Limits.check("the QP number", qpNumber, 2, PacketView.MULTICAST_QP - 1L);
        Limits.check("the PSN", psn, 0, Psn.MASK);
        String hex = Long.toHexString(address);
        Limits.require(address % Long.BYTES == 0, "the address must be a multiple of 8 for atomics, not 0x" + hex);
        Target target = between(local, peer);
        target.settings.qpNumber = qpNumber;
        target.settings.psn = psn;
        target.settings.rkey = rkey;
        target.settings.address = address;
        return target;
    }

    private static Target between(InetAddress local, InetAddress peer) {
        for (InetAddress address : List.of(local, peer)) {
            String text = address.getHostAddress();
            boolean many =
                    address.isAnyLocalAddress() || address.isMulticastAddress() || text.equals("255.255.255.255");
            Limits.require(!many, text + " is not the address of one host");
        }
        if (local.equals(peer) || local.getAddress().length != peer.getAddress().length) {
            throw new IllegalArgumentException("the local address " + local.getHostAddress() + " and the peer "
                    + peer.getHostAddress() + " must differ, and be of one IP version");
        }
        Target target = new Target();
        target.settings.local = local;
        target.settings.peer = peer;
        return target;
    }

    /** Sets the path MTU, which is otherwise 1024. */
    public Target mtu(int bytes) {
        settings.mtu = Mtu.require(bytes);
        return this;
    }

    /** Sets the index of the peer's RoCEv2 GID. The agent otherwise takes 1 for IPv4 and 2 for IPv6, as on rxe. */
    public Target gidIndex(int index) {
        Limits.check("the GID index", index, 0, 255);
        settings.gidIndex = index;
        return this;
    }

    /** Sets the most packets a second that a remote peer gets, which is otherwise 1,000. */
    public Target rate(int packetsPerSecond) {
        Limits.check("the rate", packetsPerSecond, 1, 100_000);
        settings.rate = packetsPerSecond;
        return this;
    }

    /** Sets how long to wait for an answer that a remote peer owes, which is otherwise 2 s, or 200 us in a simulation. */
    public Target timeout(Duration time) {
        settings.timeout = checkTime("the timeout", time);
        return this;
    }

    /** Sets how long a remote peer must send nothing to count as silent, which is otherwise 25 ms, or 5 us in a simulation. */
    public Target quietTime(Duration time) {
        settings.quiet = checkTime("the quiet time", time);
        return this;
    }

    /** Also sends a remote peer the packets that may crash its kernel. */
    public Target allowDangerous() {
        settings.allowed.add(Need.DANGEROUS);
        return allowExtended();
    }

    /** Also sends a remote peer FLUSH and ATOMIC WRITE, which are dangerous to a kernel that lacks them. */
    public Target allowExtended() {
        settings.allowed.add(Need.EXTENDED);
        return this;
    }

    /** Reaches the fixed device through the HDL simulation that listens on this Unix socket, and in its time. */
    public Target simulatedAt(Path socket) {
        requireFixed("a simulation");
        settings.simulation = socket;
        settings.allowed.add(Need.DANGEROUS);
        return this;
    }

    /** Sets the 48-bit MAC address of a simulated device, which is otherwise asked for by ARP. */
    public Target mac(long address) {
        Limits.check("a MAC address", address, 1, (1L << 48) - 1);
        settings.mac = address;
        return this;
    }

    /** Has {@code sh -c} run this to bring a fixed device's QP back to its first state. */
    public Target resetCommand(String command) {
        settings.resetCommand = checkCommand("a reset command", command);
        return this;
    }

    /** Has {@code sh -c} run this to make a fixed device send the request that the {@code ROCE_} variables describe. */
    public Target sendCommand(String command) {
        settings.sendCommand = checkCommand("a send command", command);
        return this;
    }

    /** Says that a fixed device's key covers exactly this many bytes. The last four MTUs will be overwritten too. */
    public Target keyLength(long bytes) {
        requireFixed("a length");
        Limits.require(bytes > 0 && bytes % 8 == 0, "the key's length must be a multiple of 8, above 0, not " + bytes);
        settings.keyLength = bytes;
        return this;
    }

    /** Says that the target lacks something, and leaves out the cases that depend on it. */
    public Target without(Need need) {
        settings.without.add(need);
        return this;
    }

    /** Sets the requester's timeout code or, of a fixed device, says what it is. */
    public Target ackTimeout(int code) {
        Limits.check("the ACK timeout code", code, 0, 31);
        settings.retries.set(Field.ACK_TIMEOUT, code);
        return this;
    }

    /** Sets the requester's retry count or, of a fixed device, says what it is. */
    public Target retryCount(int count) {
        Limits.check("the retry count", count, 0, 7);
        settings.retries.set(Field.RETRY_COUNT, count);
        return this;
    }

    /** Sets the requester's RNR retry count or, of a fixed device, says what it is. */
    public Target rnrRetry(int count) {
        Limits.check("the RNR retry count", count, 0, 7);
        settings.retries.set(Field.RNR_RETRY, count);
        return this;
    }

    /** Sets the R_Key of the requests that the target is made to send, for a requester that has one wired in. */
    public Target postKey(int key) {
        settings.postKey = key;
        return this;
    }

    /** Makes every request that the target is made to send name this address, for a requester that has it wired in. */
    public Target postAddress(long address) {
        settings.postAddress = address;
        return this;
    }

    /** Adds what {@code diagnosis} says of a frame with a wrong ICRC to the failure's message. */
    public Target diagnoseIcrcWith(Function<Frame, String> diagnosis) {
        settings.icrcDiagnosis = diagnosis;
        return this;
    }

    private void requireFixed(String what) {
        Limits.require(settings.qpNumber != 0, what + " is for a device with one fixed QP");
    }

    private String checkCommand(String what, String command) {
        requireFixed(what);
        Limits.require(!command.isBlank(), what + " is empty");
        return command;
    }

    private static Duration checkTime(String what, Duration time) {
        boolean fits = !time.isNegative() && !time.isZero() && time.compareTo(Duration.ofSeconds(30)) <= 0;
        Limits.require(fits, what + " must be above 0 and at most 30 s");
        return time;
    }

    @Override
    public String toString() {
        return settings.isSelf() ? "self" : settings.peer.getHostAddress();
    }
}
