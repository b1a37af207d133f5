package io.roce4j.tools.perf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.roce4j.codec.Mtu;
import io.roce4j.tools.perf.Workload.Operation;
import io.roce4j.transport.Access;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The opening of a run in perftest's default mode, as version 6.06 does it. Two {@code roce perf} know each other by a mark
 * after the version's terminating zero, where perftest does not look, and then also exchange the workload.
 */
final class Handshake {
    static final int KEY_LENGTH = 108;
    /** perftest moves small messages about within so many bytes. */
    static final int CYCLE_BUFFER = 4096;

    private static final String PERFTEST_VERSION = "6.06";
    private static final String MARK = "roce4j 1";
    private static final int VERSION_LENGTH = 16;
    private static final int CACHE_LINE = 64;
    private static final int WORKLOAD_LENGTH = 14;

    /** LID, READ depth, QP number, PSN, R_Key, address, the 16 bytes of the GID, and SRQ number. */
    private static final Pattern KEY = Pattern.compile(
            "X{4}:(X{4}):(X{6}):(X{6}):(X{8}):(X{16}):((?:XX:){15}XX):X{8}:".replace("X", "\\p{XDigit}"));

    private static final HexFormat GID = HexFormat.ofDelimiter(":");

    private final Control control;
    private final PerfSettings settings;
    private final boolean withPerftest;
    private String barrier = "";

    Handshake(Control control, PerfSettings settings) throws IOException {
        this.control = control;
        this.settings = settings;
        ByteBuffer hello = control.exchange(PERFTEST_VERSION + "\0" + MARK, VERSION_LENGTH);
        String version = Control.text(hello);
        if (!version.matches("\\d+\\.\\d+")) {
            throw new IOException(control.peer().getHostAddress()
                    + " is neither roce perf nor perftest in its default mode (without -R or -z)");
        }
        String mark = Control.text(hello.position(Math.min(VERSION_LENGTH, version.length() + 1)));
        withPerftest = !mark.startsWith("roce4j");
        if (!withPerftest && !mark.equals(MARK)) {
            throw new IOException("the peer is another release of roce perf; use the same on both sides");
        }
    }

    boolean withPerftest() {
        return withPerftest;
    }

    /** Returns the other {@code roce perf}'s workload, which has the same operation. */
    Workload exchangeWorkloads() throws IOException {
        Workload ours = settings.workload();
        ByteBuffer theirs = control.exchange(ByteBuffer.allocate(WORKLOAD_LENGTH)
                .put((byte) ours.operation().ordinal())
                .putInt(ours.size())
                .putInt(ours.queuePairs())
                .putInt(ours.depth())
                .put((byte) (ours.latency() ? 1 : 0))
                .array());
        if (theirs.get() != ours.operation().ordinal()) {
            throw new IOException("the peer does not measure "
                    + ours.operation().name().toLowerCase(Locale.ROOT) + "; give both sides the same operation");
        }
        return new Workload(ours.operation(), theirs.getInt(), theirs.getInt(), theirs.getInt(), theirs.get() != 0);
    }

    /** Returns the lower of the two sides' MTUs. */
    int agreeOnMtu() throws IOException {
        control.exchange(ByteBuffer.allocate(Integer.BYTES).putInt(CYCLE_BUFFER).array());
        control.exchange(ByteBuffer.allocate(Integer.BYTES).putInt(CACHE_LINE).array());
        String code = Control.text(control.exchange(String.valueOf(Mtu.code(settings.mtu())), 2));
        if (!code.matches("[1-5]")) {
            throw new IOException(unknownVersion());
        }
        return Math.min(settings.mtu(), Mtu.ofCode(Integer.parseInt(code)));
    }

    /** Connects the queue pairs, and returns the peer's buffer for each. Both sides are ready when it returns. */
    List<RemoteAddress> connect(List<QueuePair> queuePairs, RemoteAddress buffer, int mtu) throws IOException {
        List<RemoteAddress> remoteBuffers = new ArrayList<>();
        List<String> keys =
                queuePairs.stream().map(qp -> key(qp.endpoint(), buffer)).toList();
        for (int i = 0; i < keys.size(); i++) {
            Matcher key = KEY.matcher(Control.text(control.exchange(keys.get(i), KEY_LENGTH)));
            if (!key.matches()) {
                throw new IOException(unknownVersion() + ", and be given a GID index with -x");
            }
            // Traffic goes only to the address that the user named or that called us.
            InetAddress gid = InetAddress.getByAddress(GID.parseHex(key.group(6)));
            if (!gid.equals(control.peer())) {
                throw new IOException("the peer's GID is " + gid.getHostAddress() + ", not "
                        + control.peer().getHostAddress()
                        + ": give perftest the -x of that address (ibv_devinfo -v lists them)");
            }
            QpAttributes attributes = attributes(
                    mtu,
                    settings.ackTimeout().orElse(withPerftest ? 17 : 14),
                    Math.max(1, Math.min(hex(key, 1), DeviceLimits.MAX_READ_DEPTH)));
            queuePairs.get(i).connect(new Endpoint(control.peer(), hex(key, 2), hex(key, 3)), attributes);
            remoteBuffers.add(new RemoteAddress(HexFormat.fromHexDigitsToLong(key.group(5)), hex(key, 4)));
        }
        barrier = keys.get(0);
        for (String key : keys) {
            control.exchange(key, KEY_LENGTH);
        }
        meet();
        if (settings.workload().operation() == Operation.SEND) {
            meet(); // perftest posts its receives between the two
        }
        return remoteBuffers;
    }

    static QpAttributes attributes(int mtu, int ackTimeout, int readDepth) {
        return new QpAttributes()
                .access(Set.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC))
                .pathMtu(mtu)
                .timeout(ackTimeout)
                .readDepth(readDepth)
                .responderReadDepth(DeviceLimits.MAX_READ_DEPTH);
    }

    /** perftest's barrier: both sides repeat their first key. */
    void meet() throws IOException {
        control.exchange(barrier, KEY_LENGTH);
    }

    /** Answers a barrier whose first half has been read. */
    void answerMeeting() throws IOException {
        control.write((barrier + "\0").getBytes(US_ASCII));
    }

    private static String key(Endpoint endpoint, RemoteAddress buffer) {
        byte[] address = endpoint.address().getAddress();
        byte[] gid = address.length == 16
                ? address
                : ByteBuffer.allocate(16).putLong(0).putInt(0xffff).put(address).array();
        return "0000:%04x:%06x:%06x:%08x:%016x:%s:00000000:"
                .formatted(
                        DeviceLimits.MAX_READ_DEPTH,
                        endpoint.qpNumber(),
                        endpoint.psn(),
                        buffer.rkey(),
                        buffer.address(),
                        GID.formatHex(gid));
    }

    private static int hex(Matcher key, int group) {
        return HexFormat.fromHexDigits(key.group(group));
    }

    private String unknownVersion() {
        return control.peer().getHostAddress() + " sent what this side does not know: perftest must be version "
                + PERFTEST_VERSION;
    }
}
