package io.roce4j.transport.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.SidrStatus;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.OptionalInt;

/** A connection or a service lookup failed. The message says what to check. */
public final class ConnectionException extends IOException {
    private static final long serialVersionUID = 1L;

    /** Why it failed. */
    public enum Reason {
        /** The peer is there, but nothing listens on the port. */
        NOBODY_LISTENING,
        /** The peer did not answer in time. */
        NOBODY_ANSWERING,
        /** The peer or its application refused. */
        REJECTED,
        /** This side gave up: the connection or its queue pair was closed, the queue pair failed, or the peer's terms cannot be met. */
        ABORTED
    }

    private final Reason reason;
    private final int rejectCode;
    private final byte[] privateData;

    private ConnectionException(Reason reason, String message, int rejectCode, byte[] privateData) {
        super(message);
        this.reason = reason;
        this.rejectCode = rejectCode;
        this.privateData = privateData;
    }

    static ConnectionException rejected(InetSocketAddress peer, CmMessage reject) {
        int code = reject.getInt(CmField.REJ_REASON);
        if (code == RejectReason.INVALID_SERVICE_ID.code()) {
            return nobodyListening(peer, code);
        }
        String advice = code == RejectReason.INVALID_MTU.code()
                ? "; ask for a path MTU that the peer's link carries"
                : code == RejectReason.STALE_CONNECTION.code() ? "; try again with a new queue pair" : "";
        String message = name(peer) + " refused the connection: " + RejectReason.describe(code) + advice;
        return new ConnectionException(Reason.REJECTED, message, code, reject.privateData());
    }

    static ConnectionException unresolved(InetSocketAddress peer, CmMessage reply) {
        int status = reply.getInt(CmField.SIDR_REP_STATUS);
        if (status == SidrStatus.UNSUPPORTED.code()) {
            return nobodyListening(peer, -1);
        }
        String message = name(peer) + " refused the lookup: " + SidrStatus.describe(status);
        return new ConnectionException(Reason.REJECTED, message, -1, reply.privateData());
    }

    static ConnectionException unanswered(InetSocketAddress peer, long nanos) {
        String message = String.format(
                Locale.ROOT,
                "no answer from %s in %.1f s: check that a RoCE device is up at that address (on Linux: rdma link),"
                        + " that UDP port 4791 is open in both directions with no NAT between, and that the program"
                        + " there takes its requests",
                name(peer),
                nanos / 1e9);
        return new ConnectionException(Reason.NOBODY_ANSWERING, message, -1, new byte[0]);
    }

    static ConnectionException aborted(InetSocketAddress peer, String why) {
        return new ConnectionException(Reason.ABORTED, "gave up on " + name(peer) + ": " + why, -1, new byte[0]);
    }

    static ConnectionException queuePairFailed(InetSocketAddress peer, String why, boolean peerSilent) {
        return peerSilent
                ? new ConnectionException(
                        Reason.NOBODY_ANSWERING,
                        name(peer) + " stopped answering: it has died, or the path to it is broken",
                        -1,
                        new byte[0])
                : aborted(peer, "the queue pair failed, as " + why);
    }

    private static ConnectionException nobodyListening(InetSocketAddress peer, int rejectCode) {
        String message = "nobody listens at " + name(peer) + ": start the server first, and check its port";
        return new ConnectionException(Reason.NOBODY_LISTENING, message, rejectCode, new byte[0]);
    }

    static String name(InetSocketAddress peer) {
        return peer.getHostString() + " port " + peer.getPort();
    }

    /** Returns why it failed. */
    public Reason reason() {
        return reason;
    }

    /** Returns the reason code of the peer's REJ, if there was one. {@link RejectReason} names the codes. */
    public OptionalInt rejectCode() {
        return rejectCode < 0 ? OptionalInt.empty() : OptionalInt.of(rejectCode);
    }

    /** Returns the private data of a refusal, padded with zeros; empty if the peer sent no refusal. */
    public byte[] privateData() {
        return privateData.clone();
    }
}
