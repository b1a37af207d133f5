package io.roce4j.analyzer.fabric;

import io.roce4j.analyzer.fabric.Scenario.Recovery;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Position;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.BitSet;

/** The receiving half of an RC QP, as a NIC has it. It takes what a PSN means from the peer's work, not the packet. */
final class Responder {
    private static final int RNR_TIMER_CODE = 4;
    private static final long CNP_INTERVAL_NANOS = 4000;

    private final Fabric fabric;
    private final QueuePair qp;
    private final Recovery recovery;
    private final BitSet held = new BitSet();
    private int expected;
    private int msn;
    private int lastNotReady = -1;
    private long nextCnpNanos;
    private boolean nakSent;
    private boolean ackOwed;
    private boolean failed;

    Responder(Fabric fabric, QueuePair qp) {
        this.fabric = fabric;
        this.qp = qp;
        recovery = fabric.scenario.recovery();
    }

    void receive(Packet request) {
        if (failed) {
            return;
        }
        if (request.marked && fabric.now >= nextCnpNanos) {
            nextCnpNanos = fabric.now + CNP_INTERVAL_NANOS;
            fabric.send(new Packet(qp, Operation.CNP, 0));
        }
        if (request.psn < expected) {
            answer(request.psn, request.ackRequest || recovery != Recovery.GO_BACK_N);
            return;
        }
        if (request.psn == expected || recovery != Recovery.GO_BACK_N) {
            held.set(request.psn);
        }
        boolean ahead = request.psn > expected;
        while (held.get(expected) && !failed) {
            held.clear(expected);
            execute(request.ackRequest || expected != request.psn);
        }
        if ((ahead || !held.isEmpty()) && !nakSent && !failed && recovery != Recovery.OUT_OF_ORDER_PLACEMENT) {
            nak(Syndrome.NAK_SEQUENCE);
        }
    }

    private void execute(boolean ackRequest) {
        int psn = expected;
        Message message = qp.peer.requester.messageAt(psn);
        boolean takesReceive = message.requestAt(psn).on(Transport.RC).consumesReceive();
        if (message.refused()) {
            failed = true;
            nak(Syndrome.NAK_REMOTE_ACCESS);
        } else if (takesReceive && psn != lastNotReady && fabric.happens(fabric.scenario.rnrRate())) {
            lastNotReady = psn;
            held.clear();
            nak(Syndrome.rnrNak(RNR_TIMER_CODE));
        } else {
            nakSent = false;
            expected = message.kind().needsOwnResponse() ? message.last() + 1 : psn + 1;
            msn += expected > message.last() ? 1 : 0;
            answer(psn, ackRequest);
        }
    }

    private void answer(int psn, boolean ackRequest) {
        Message message = qp.peer.requester.messageAt(psn);
        if (message.kind() == Kind.READ) {
            int mtu = fabric.scenario.mtu();
            for (int at = psn; at <= message.last(); at++) {
                Position position = Position.of(at == psn, at == message.last());
                Packet response = new Packet(qp, Operation.valueOf("READ_RESPONSE_" + position), at);
                response.payload = Math.min(mtu, message.remainingAt(at, mtu));
                reply(response);
            }
        } else if (message.kind() == Kind.ATOMIC) {
            reply(new Packet(qp, Operation.ATOMIC_ACKNOWLEDGE, psn));
        } else if (ackRequest && !ackOwed) {
            ackOwed = true;
            fabric.after(fabric.scenario.ackDelayNanos(), () -> {
                if (ackOwed) {
                    reply(new Packet(qp, Operation.ACKNOWLEDGE, expected - 1));
                }
            });
        }
    }

    private void nak(int syndrome) {
        nakSent = true;
        Packet nak = new Packet(qp, Operation.ACKNOWLEDGE, expected);
        nak.syndrome = syndrome;
        reply(nak);
    }

    /** A reply at the newest PSN stands in for the ACK that was being gathered. */
    private void reply(Packet reply) {
        ackOwed &= reply.psn < expected - 1;
        reply.msn = msn;
        fabric.send(reply);
    }
}
