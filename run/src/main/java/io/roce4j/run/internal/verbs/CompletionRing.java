package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.check.Checker;
import io.roce4j.run.internal.check.CqWatch;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.os.Libc;
import java.net.Inet4Address;
import org.jspecify.annotations.Nullable;

/** A program's completion queue. */
final class CompletionRing implements Resource {
    // struct ib_uverbs_wc
    private static final int STATUS = 8;
    private static final int OPCODE = 12;
    private static final int VENDOR_ERROR = 16;
    private static final int BYTE_LENGTH = 20;
    private static final int IMMEDIATE_OR_KEY = 24;
    private static final int QP = 28;
    private static final int SOURCE_QP = 32;
    private static final int FLAGS = 36;
    private static final int SERVICE_LEVEL = 44;
    private static final int PORT = 46;
    private static final int SIZE = 48;
    private static final byte[] BLANK = new byte[SIZE];

    private static final int LOCAL_ACCESS_ERROR = 8;

    private static final int WITH_GRH = 1;
    private static final int WITH_IMMEDIATE = 2;
    private static final int WITH_INVALIDATE = 8;

    // In place of a datagram's service level, ConnectX adapters give its kind of header. UCX 1.13 relies on that.
    private static final byte UDP_OVER_IPV6 = 0b1001;
    private static final byte UDP_OVER_IPV4 = 0b1010;

    /** The vendor error of a completion that the preloaded library is to skip. */
    private static final int WITHDRAWN = 1;

    private enum Notify {
        NONE,
        SOLICITED,
        ALL
    }

    private final EventSource asyncEvents;
    private final @Nullable EventSource channel;
    private Ring ring;
    private Notify notify = Notify.NONE;
    private boolean overflowing;

    /** The queue pairs that complete here. */
    int users;

    final CqWatch watch;
    private final boolean exact;
    private int asked;

    CompletionRing(
            Rings rings,
            int entries,
            EventSource asyncEvents,
            @Nullable EventSource channel,
            Checker checker,
            Command call) {
        watch = new CqWatch(checker, call, () -> ring().unpolled());
        exact = checker.isOn();
        asked = entries;
        ring = rings.create(Limits.check("cqe", entries, 1, Limits.CQ_ENTRIES), SIZE);
        this.asyncEvents = asyncEvents;
        this.channel = channel;
    }

    Ring ring() {
        return ring;
    }

    /** Returns the size that the program is told. Under {@code --check} it is just what was asked for. */
    int capacity() {
        return exact ? asked : ring.capacity();
    }

    /** Adds a completion under the program's {@code id}, and tells whether there was room. */
    boolean add(long id, Completion done, boolean withGrh, boolean solicited) {
        if (ring.unpolled() == ring.capacity()) {
            if (!overflowing) {
                asyncEvents.raise(AsyncEvent.Type.CQ_ERROR);
            }
            overflowing = true;
            return false;
        }
        overflowing = false;
        int at = ring.slot(ring.own());
        int flags = switch (done.extra()) {
            case NONE -> 0;
            case IMMEDIATE -> WITH_IMMEDIATE;
            case INVALIDATED_KEY -> WITH_INVALIDATE;
        };
        ring.bytes()
                .put(at, BLANK)
                .putLong(at, id)
                .putInt(at + STATUS, statusOf(done))
                .putInt(at + OPCODE, done.opcode().code())
                .putInt(at + BYTE_LENGTH, (int) done.length())
                .putInt(
                        at + IMMEDIATE_OR_KEY,
                        flags == WITH_IMMEDIATE ? Integer.reverseBytes(done.extraValue()) : done.extraValue())
                .putInt(at + QP, done.qpNumber())
                .putInt(at + SOURCE_QP, done.sourceQp())
                .putInt(at + FLAGS, withGrh ? flags | WITH_GRH : flags)
                .put(at + PORT, (byte) Port.NUMBER);
        if (withGrh) {
            ring.bytes().put(at + SERVICE_LEVEL, done.source() instanceof Inet4Address ? UDP_OVER_IPV4 : UDP_OVER_IPV6);
        }
        ring.produce();
        if (channel != null
                && (notify == Notify.ALL || (notify == Notify.SOLICITED && (solicited || !done.isSuccess())))) {
            notify = Notify.NONE;
            channel.raiseCompletion();
        }
        return true;
    }

    /** For a receive with a bad key, and one that a refused WRITE took, adapters have other statuses than rxe. */
    static int statusOf(Completion done) {
        return done.opcode() != CompletionOpcode.RECEIVE
                ? done.status().code()
                : switch (done.status()) {
                    case LOCAL_QP_OPERATION_ERROR -> CompletionStatus.LOCAL_PROTECTION_ERROR.code();
                    case REMOTE_ACCESS_ERROR -> LOCAL_ACCESS_ERROR;
                    default -> done.status().code();
                };
    }

    static String statusName(Completion done) {
        int status = statusOf(done);
        return status == LOCAL_ACCESS_ERROR
                ? "LOCAL_ACCESS_ERROR"
                : CompletionStatus.of(status).name();
    }

    /** Takes back a reset queue pair's completions, as hardware does. A thread may be polling, so they are only marked. */
    void withdraw(int qpNumber) {
        for (int age = ring.unpolled(); age > 0; age--) {
            int at = ring.slot((ring.own() - age) & ring.capacity());
            if (ring.bytes().getInt(at + QP) == qpNumber) {
                ring.bytes().putInt(at + VENDOR_ERROR, WITHDRAWN);
            }
        }
    }

    void requestNotify(boolean solicitedOnly) {
        notify = solicitedOnly && notify != Notify.ALL ? Notify.SOLICITED : Notify.ALL;
    }

    void resize(int entries) {
        ring = ring.resized(Limits.check("cqe", entries, 1, Limits.CQ_ENTRIES), true);
        asked = entries;
    }

    /** Writes how many events of each kind the program must have acknowledged, and returns their sum. */
    int retireEvents(Response out) {
        if (channel == null) {
            out.u32(0);
        }
        return (channel == null ? 0 : channel.retire(out)) + asyncEvents.retire(out);
    }

    @Override
    public void close() {
        if (users > 0) {
            throw new Errno(Libc.EBUSY, "a queue pair uses the completion queue");
        }
        ring.close();
    }
}
