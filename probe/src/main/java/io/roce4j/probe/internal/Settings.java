package io.roce4j.probe.internal;

import io.netty.util.NetUtil;
import io.roce4j.codec.capture.Frame;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the user has said of the target. */
public final class Settings {
    /** How much of a key's range is used. */
    public static final int REGION_MTUS = 4;

    public InetAddress local = NetUtil.createInetAddressFromIpAddressString("192.0.2.1");
    public InetAddress peer = NetUtil.createInetAddressFromIpAddressString("192.0.2.2");
    public @Nullable String agent;
    public int gidIndex = -1;
    public int mtu = 1024;
    public int rate = 1000;
    public @Nullable Duration timeout;
    public @Nullable Duration quiet;
    public Function<Frame, String> icrcDiagnosis = frame -> "";

    /** The requester's timeout code and retry counts, as far as they were given. */
    public final Step retries = new Step(Verb.SET);

    /** The kinds of packet that may crash a kernel, and are to be sent all the same. */
    public final Set<Need> allowed = EnumSet.noneOf(Need.class);

    public final Set<Need> without = EnumSet.noneOf(Need.class);

    /** The one QP of a fixed device, or 0. The fields after it are for such a device alone. */
    public int qpNumber;

    public int psn;
    public int rkey;
    public long address;

    /** How many bytes the key covers, or 0 if unknown. */
    public long keyLength;

    public @Nullable Path simulation;
    public long mac;
    public @Nullable String resetCommand;
    public @Nullable String sendCommand;
    public int postKey = 0x12345;

    /** The address that every request names, if the requester has one wired in. */
    public @Nullable Long postAddress;

    /** How long to wait for a packet that a timer sends after this time. Timers are coarse. */
    public long latest(long nanos) {
        return 10 * nanos + nanos(Wait.PATIENT);
    }

    public boolean isSelf() {
        return agent == null && qpNumber == 0;
    }

    public long nanos(Wait wait) {
        return switch (wait) {
            case NONE -> 0;
            case QUIET -> quiet != null ? quiet.toNanos() : simulation != null ? 5_000 : 25_000_000;
            case PATIENT -> timeout != null ? timeout.toNanos() : simulation != null ? 200_000 : 2_000_000_000;
        };
    }
}
