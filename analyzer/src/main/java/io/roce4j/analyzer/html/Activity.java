package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.Kind;
import java.util.Base64;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The little that is followed of every connection: when it ran, when it met congestion, and which payload is new. */
final class Activity {
    private final Connection connection;
    private final int id;
    private final BitSet congestedIntervals = new BitSet(0);

    /** The requests and responses of A, then of B. */
    private final SeenPsns seen = new SeenPsns();

    /** The QP to which A sends, if that tells the two directions apart; else -1. */
    private final int qpOfB;

    private @Nullable ConnectionTrace trace;
    private long startNanos;
    private long frames;
    private long lastFrame;
    private boolean fromA;

    Activity(Connection connection) {
        this.connection = connection;
        id = connection.id();
        Integer qpA = connection.a().qp();
        Integer qpB = connection.b().qp();
        qpOfB = qpA == null || qpB == null || qpA.equals(qpB) ? -1 : qpB;
    }

    /** For the few that are followed closely. */
    @Nullable
    ConnectionTrace trace() {
        return trace;
    }

    void follow(ConnectionTrace closely) {
        trace = closely;
    }

    Connection connection() {
        return connection;
    }

    long startNanos() {
        return startNanos;
    }

    /** A bit for each interval of the whole capture's timeline in which it had a mark, a CNP or a resend, in base64. */
    String congestedIntervals() {
        return Base64.getEncoder().encodeToString(congestedIntervals.toByteArray());
    }

    /** Returns whether the packet brings new payload. */
    boolean add(ObservedPacket packet, long nanos, int interval) {
        if (frames == 0) {
            startNanos = nanos;
        }
        if (packet.frame() != lastFrame) {
            lastFrame = packet.frame();
            frames++;
        }
        if (packet.isEcnMarked() || packet.isResent() || packet.opcode().kind() == Kind.CNP) {
            congestedIntervals.set(interval);
        }
        fromA = isFromA(packet);
        return bringsNewPayload(packet);
    }

    /** Of the latest packet. */
    KeptPacket.Place place() {
        return new KeptPacket.Place(id, fromA, frames);
    }

    /** A resend is new too where the capture lacks the first sending. A repeated READ's data is not. */
    private boolean bringsNewPayload(ObservedPacket packet) {
        Kind kind = packet.opcode().kind();
        if (kind.isRequest()) {
            return seen.add(fromA ? 0 : 2, packet.psn()) || !packet.isResent();
        }
        return kind == Kind.READ_RESPONSE && seen.add(fromA ? 1 : 3, packet.psn());
    }

    private boolean isFromA(ObservedPacket packet) {
        if (qpOfB >= 0) {
            return qpOfB == packet.destinationQp();
        }
        Connection.Side a = connection.a();
        if (!a.address().equals(connection.b().address())) {
            return a.address().equals(packet.source());
        }
        return a.qp() == null || a.qp() != packet.destinationQp();
    }
}
