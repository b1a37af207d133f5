package io.roce4j.analyzer.fabric;

import io.roce4j.analyzer.fabric.Scenario.Recovery;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;

/** The sending half of an RC QP, as a NIC has it. PSNs count from the QP's first. */
final class Requester {
    private static final int WINDOW = 16;
    private static final int ACK_REQUEST_INTERVAL = 8;
    private static final long FIRST_TIMEOUT_NANOS = 64_000;

    private final Fabric fabric;
    private final QueuePair qp;
    private final int key;
    private final boolean goesBack;
    private final List<Message> byPsn = new ArrayList<>();
    private final BitSet responses = new BitSet();
    private int posted;
    private int unacknowledged;
    private int next;
    private int covered = -1;
    private int timer;
    private int timeouts;
    private boolean retrying;
    private boolean waitsForReceive;
    private boolean failed;

    Requester(Fabric fabric, QueuePair qp, int key, List<Message> work) {
        this.fabric = fabric;
        this.qp = qp;
        this.key = key;
        goesBack = fabric.scenario.recovery() == Recovery.GO_BACK_N;
        work.forEach(message -> byPsn.addAll(Collections.nCopies(message.psns(), message)));
    }

    Message messageAt(int psn) {
        return byPsn.get(psn);
    }

    void post(Message message) {
        posted = message.last() + 1;
        sendWhatFits();
    }

    private void sendWhatFits() {
        while (!failed && !waitsForReceive && next < posted && next < unacknowledged + WINDOW) {
            // The refused message is fenced, so that every message has one result.
            if (messageAt(next).refused() && unacknowledged < messageAt(next).first()) {
                return;
            }
            if (next == unacknowledged) {
                startTimer();
            }
            next = send(next);
        }
    }

    /** Returns the PSN of the request after this one. A READ asks for all from this PSN on. */
    private int send(int psn) {
        Message message = messageAt(psn);
        int mtu = fabric.scenario.mtu();
        boolean ownResponse = message.kind().needsOwnResponse();
        Packet packet = new Packet(qp, message.requestAt(psn), psn);
        packet.ackRequest = ownResponse || psn == message.last() || (psn + 1) % ACK_REQUEST_INTERVAL == 0;
        packet.address = 0x7F00_0000_0000L + (long) psn * mtu;
        packet.key = message.refused() ? ~key : key;
        packet.dmaLength = message.remainingAt(psn, mtu);
        packet.payload = ownResponse ? 0 : Math.min(mtu, packet.dmaLength);
        fabric.send(packet);
        return ownResponse ? message.last() + 1 : psn + 1;
    }

    void receive(Packet reply) {
        if (failed || reply.psn < unacknowledged) {
            return;
        }
        boolean plain = reply.operation.kind() == Kind.ACKNOWLEDGE;
        covered = Math.max(covered, plain && Syndrome.isAck(reply.syndrome) ? reply.psn : reply.psn - 1);
        advance();
        if (!plain && (!goesBack || reply.psn == unacknowledged)) {
            responses.set(reply.psn);
            advance();
        }
        if (Syndrome.isFatalNak(reply.syndrome)) {
            failed = true;
            fabric.truth.failed++;
        } else if (Syndrome.isRnrNak(reply.syndrome)) {
            waitForReceive(Syndrome.rnrDelayNanos(reply.syndrome));
        } else if (reply.syndrome == Syndrome.NAK_SEQUENCE && !goesBack && !waitsForReceive) {
            send(reply.psn);
        } else if (goesBack && reply.psn >= unacknowledged && !retrying) {
            // A sequence NAK, or one implied by a reply beyond a missing response.
            retrying = true;
            next = unacknowledged;
        }
        sendWhatFits();
    }

    private void advance() {
        while (unacknowledged < posted && isAnswered(unacknowledged)) {
            Message message = messageAt(unacknowledged);
            if (unacknowledged++ == message.last()) {
                fabric.truth.completed++;
                fabric.truth.bytes += message.length();
            }
            retrying = false;
            timeouts = 0;
            next = Math.max(next, unacknowledged);
            startTimer();
        }
    }

    private boolean isAnswered(int psn) {
        return messageAt(psn).kind().needsOwnResponse() ? responses.get(psn) : psn <= covered;
    }

    private void waitForReceive(long nanos) {
        if (!waitsForReceive) {
            waitsForReceive = true;
            fabric.after(nanos, () -> {
                waitsForReceive = false;
                next = unacknowledged;
                sendWhatFits();
            });
        }
    }

    /** The wait doubles with each timeout in a row. */
    private void startTimer() {
        int started = ++timer;
        fabric.after(FIRST_TIMEOUT_NANOS << timeouts, () -> {
            if (started == timer && unacknowledged < next && !failed && !waitsForReceive) {
                timeOut();
            }
        });
    }

    private void timeOut() {
        timeouts++;
        fabric.truth.timeouts++;
        if (goesBack) {
            next = unacknowledged;
            sendWhatFits();
        } else {
            send(unacknowledged);
            startTimer();
        }
    }
}
