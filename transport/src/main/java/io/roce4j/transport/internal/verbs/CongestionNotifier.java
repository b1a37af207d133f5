package io.roce4j.transport.internal.verbs;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Counter;
import io.roce4j.transport.internal.engine.Outbox;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.queue.QpContext;

/** Answers packets that a switch has marked with CNPs to their sender: DCQCN's notification point. */
final class CongestionNotifier {
    private static final long SHORTEST_INTERVAL = 50_000;

    private final QpContext qp;
    private long nextAllowed;

    /** Creates the notifier of {@code qp}. */
    CongestionNotifier(QpContext qp) {
        this.qp = qp;
    }

    /** Handles a marked packet that is meant for the queue pair. */
    void onMark(PacketView packet, Arrival arrival) {
        qp.count(Counter.ECN_MARKS_RECEIVED);
        boolean datagram = qp.transport == Transport.UD;
        // Slowing the sender of an ACK would relieve nothing, and a whole group must not answer one datagram.
        if (qp.engine.now() < nextAllowed
                || packet.opcode().kind() == Kind.ACKNOWLEDGE
                || (datagram
                        && (arrival.destination.isMulticastAddress()
                                || packet.queueKey() != qp.qkey
                                || arrival.source.isAnyLocalAddress()))) {
            return;
        }
        nextAllowed = qp.engine.now() + SHORTEST_INTERVAL;
        Outbox outbox = qp.engine.outbox;
        outbox.header(Opcode.CNP, datagram ? packet.sourceQp() : qp.destinationQp, 0);
        outbox.send(datagram ? outbox.route(AddressVector.to(arrival.source)) : qp.route());
        qp.count(Counter.CNPS_SENT);
        qp.engine.hurry();
    }
}
