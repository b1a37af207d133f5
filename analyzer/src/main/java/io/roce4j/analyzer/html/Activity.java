package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.codec.Kind;
import java.util.Base64;
import java.util.BitSet;
import java.util.stream.Stream;

/** The little that is followed of every connection: when it ran, when it met congestion, and which payload is new. */
final class Activity {
    private final Connection connection;
    private final BitSet congestedIntervals = new BitSet(0);

    /** The requests and responses of A, then of B. */
    private final SeenPsns[] seen = Stream.generate(SeenPsns::new).limit(4).toArray(SeenPsns[]::new);

    private long startNanos;
    private long frames;
    private long lastFrame;

    Activity(Connection connection) {
        this.connection = connection;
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

    KeptPacket.Place add(ObservedPacket packet, long nanos, int interval) {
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
        return new KeptPacket.Place(connection.id(), isFromA(packet), frames);
    }

    /** A resend is new too where the capture lacks the first sending. A repeated READ's data is not. */
    boolean bringsNewPayload(ObservedPacket packet, boolean fromA) {
        Kind kind = packet.opcode().kind();
        if (kind.isRequest()) {
            return seen[fromA ? 0 : 2].add(packet.psn()) || !packet.isResent();
        }
        return kind == Kind.READ_RESPONSE && seen[fromA ? 1 : 3].add(packet.psn());
    }

    private boolean isFromA(ObservedPacket packet) {
        Connection.Side a = connection.a();
        Integer qpOfB = connection.b().qp();
        if (a.qp() != null && qpOfB != null && !a.qp().equals(qpOfB)) {
            return qpOfB == packet.destinationQp();
        }
        if (!a.address().equals(connection.b().address())) {
            return a.address().equals(packet.source());
        }
        return a.qp() == null || a.qp() != packet.destinationQp();
    }
}
