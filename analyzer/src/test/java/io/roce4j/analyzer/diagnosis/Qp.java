package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** An RC queue pair that goes back N, with both its halves. */
final class Qp {
    private static final int WINDOW = 256;
    private static final int RETRIES = 7;
    private static final int RNR_TIMER_CODE = 12;

    final Host host;
    final int number;
    final int firstPsn;
    final int sourcePort;
    final List<Message> messages = new ArrayList<>();
    final List<Packet> sent = new ArrayList<>();
    Qp peer;
    long nextSendNanos;
    boolean failed;

    /** Faults in how its frames are addressed or built. */
    UnaryOperator<FrameBuilder> addressing = path -> path;

    UnaryOperator<byte[]> damage = frame -> frame;
    int expected;

    private final Network network;
    private final List<Message> byPsn = new ArrayList<>();
    private final ArrayDeque<Packet> replies = new ArrayDeque<>();
    private final FrameBuilder[] paths = new FrameBuilder[2];
    private int next;
    private int unacknowledged;
    private int highest = -1;
    private int timeouts;
    private long deadline;
    private long windowOpenedNanos;
    private boolean timerRuns;
    private boolean wakes;
    private boolean retrying;
    private boolean beginsRetry;
    private boolean lastWentBackForRnr;
    private long notReadyUntil;
    private long slowUntil;
    private int msn;
    private boolean nakSent;
    private long lastReplyNanos;
    private long nextCnpNanos;

    Qp(Network network, Host host, int sourcePort) {
        this.network = network;
        this.host = host;
        this.sourcePort = sourcePort;
        number = host.nextQp++;
        firstPsn = network.setup.psnsFromZero() ? 0 : network.random.nextInt(Psn.MASK);
    }

    FrameBuilder path(int hops) {
        if (paths[hops] == null) {
            FrameBuilder path = network.path(host, peer.host, hops).sourcePort(sourcePort);
            paths[hops] = addressing.apply(path);
        }
        return paths[hops];
    }

    /** Which of the paths between the routers it takes, or -1 if it crosses none. */
    int spine() {
        return host.isRemote() || peer.host.isRemote()
                ? new SplittableRandom(sourcePort * 1009L + host.index).nextInt(Setup.PATHS)
                : -1;
    }

    Message post(Kind kind, int length) {
        Message message = new Message(this, kind, length);
        message.first = byPsn.size();
        message.postedNanos = network.now;
        byPsn.addAll(Collections.nCopies(message.packets(), message));
        messages.add(message);
        wakeAfter(0);
        return message;
    }

    void wakeAfter(long nanos) {
        if (!wakes) {
            wakes = true;
            network.after(nanos, () -> {
                wakes = false;
                host.wake(this, false);
            });
        }
    }

    Packet nextPacket() {
        Packet packet = !replies.isEmpty() ? replies.remove() : nextRequest();
        if (packet != null) {
            packet.turnNanos = network.now;
            sent.add(packet);
        }
        if (packet != null && network.now < slowUntil) {
            nextSendNanos = network.now + 6 * network.setup.wireNanos(packet.payload);
        }
        return packet;
    }

    private Packet nextRequest() {
        if (failed || network.now < notReadyUntil || next >= Math.min(byPsn.size(), unacknowledged + WINDOW)) {
            return null;
        }
        Message message = byPsn.get(next);
        boolean read = message.kind == Kind.READ;
        Position position = Position.of(next == message.first, next == message.last());
        Packet packet = new Packet(
                this, read ? Operation.READ_REQUEST : Operation.valueOf(message.kind + "_" + position), next);
        packet.message = message;
        packet.payload = read ? 0 : Math.min(Setup.MTU, message.remainingAt(next));
        packet.repeat = next <= highest;
        packet.readyNanos = Math.max(message.postedNanos, windowOpenedNanos);
        packet.afterRnr = lastWentBackForRnr;
        message.resent |= packet.repeat;
        if (beginsRetry) {
            network.noteRetry(packet);
            beginsRetry = false;
        }
        if (next == unacknowledged) {
            startTimer();
        }
        next = read ? message.last() + 1 : next + 1;
        highest = Math.max(highest, next - 1);
        packet.ackRequest = next == byPsn.size()
                || switch (network.setup.ackRequests()) {
                    case EACH_MESSAGE -> position.ends();
                    case EACH_PACKET -> true;
                    case EACH_EIGHTH_PACKET -> next % 8 == 0;
                    case EACH_FOURTH_MESSAGE -> position.ends() && message.first / message.packets() % 4 == 3;
                };
        return packet;
    }

    void receive(Packet packet) {
        if (packet.operation == Operation.CNP) {
            slowUntil = network.now + 50_000;
        } else if (packet.isRequest()) {
            respond(packet);
        } else if (!failed) {
            complete(packet);
        }
    }

    private void complete(Packet reply) {
        if (reply.psn < unacknowledged || reply.psn > highest + 1) {
            return;
        }
        boolean plain = reply.operation == Operation.ACKNOWLEDGE;
        int covered = plain && Syndrome.isAck(reply.syndrome) ? reply.psn : reply.psn - 1;
        while (unacknowledged < byPsn.size()
                && (byPsn.get(unacknowledged).kind == Kind.READ
                        ? !plain && unacknowledged == reply.psn
                        : unacknowledged <= covered)) {
            windowOpenedNanos = next >= unacknowledged + WINDOW ? network.now : windowOpenedNanos;
            Message message = byPsn.get(unacknowledged++);
            retrying = false;
            timeouts = 0;
            next = Math.max(next, unacknowledged);
            startTimer();
            if (unacknowledged > message.last()) {
                message.doneNanos = reply.nanos;
                message.onCompletion.run();
            }
        }
        if (Syndrome.isRnrNak(reply.syndrome)) {
            long wait = Syndrome.rnrDelayNanos(reply.syndrome);
            notReadyUntil = network.now + wait;
            lastWentBackForRnr = true;
            next = unacknowledged;
            network.after(wait, () -> host.wake(this, false));
        } else if (reply.psn >= unacknowledged && !retrying) {
            goBack();
        }
        host.wake(this, false);
    }

    private void goBack() {
        retrying = true;
        lastWentBackForRnr = false;
        beginsRetry = true;
        next = unacknowledged;
    }

    private void startTimer() {
        deadline = network.now + network.setup.timeoutNanos();
        if (!timerRuns) {
            timerRuns = true;
            network.after(deadline - network.now, this::checkTimer);
        }
    }

    private void checkTimer() {
        if (network.now < deadline) {
            network.after(deadline - network.now, this::checkTimer);
            return;
        }
        timerRuns = false;
        if (unacknowledged <= highest && !host.dead) {
            failed = timeouts++ == RETRIES;
            if (!failed) {
                goBack();
                startTimer();
                host.wake(this, false);
            }
        }
    }

    private void respond(Packet request) {
        Message message = request.message;
        if (request.marked && network.now >= nextCnpNanos) {
            nextCnpNanos = network.now + 4000;
            replies.addFirst(new Packet(this, Operation.CNP, 0));
            host.wake(this, true);
        }
        boolean notReady = request.psn == expected
                && message.kind == Kind.SEND
                && expected == message.first
                && network.happens(host.notReadyRate);
        if (request.psn > expected || notReady) {
            if (!nakSent || notReady) {
                Packet nak = new Packet(this, Operation.ACKNOWLEDGE, expected);
                nak.syndrome = notReady ? Syndrome.rnrNak(RNR_TIMER_CODE) : Syndrome.NAK_SEQUENCE;
                reply(List.of(nak), null);
            }
            nakSent = true;
            return;
        }
        if (request.psn == expected) {
            nakSent = false;
            expected = message.kind == Kind.READ ? message.last() + 1 : expected + 1;
            if (expected > message.last()) {
                msn++;
                message.onArrival.run();
            }
        }
        List<Packet> answer = new ArrayList<>();
        for (int psn = request.psn; message.kind == Kind.READ && psn <= message.last(); psn++) {
            Packet response = new Packet(
                    this,
                    Operation.valueOf("READ_RESPONSE_" + Position.of(psn == request.psn, psn == message.last())),
                    psn);
            response.payload = Math.min(Setup.MTU, message.remainingAt(psn));
            answer.add(response);
        }
        if (message.kind != Kind.READ && request.ackRequest) {
            answer.add(new Packet(this, Operation.ACKNOWLEDGE, expected - 1));
        }
        if (!answer.isEmpty()) {
            reply(answer, message);
        }
    }

    /** Replies leave in order, so a slow one holds up those behind it. */
    private void reply(List<Packet> packets, Message message) {
        long extra = host.extraDelay.getAsLong();
        lastReplyNanos = Math.max(lastReplyNanos, network.now + 500 + network.jitter() + extra);
        for (Packet packet : packets) {
            packet.msn = msn;
            packet.readyNanos = lastReplyNanos;
            packet.message = message;
        }
        if (message != null) {
            message.delayed = extra > 0;
            message.heldUp = lastReplyNanos - network.now > 30_000;
        }
        network.after(lastReplyNanos - network.now, () -> {
            replies.addAll(packets);
            host.wake(this, packets.get(0).payload == 0 && !network.setup.acksQueue());
        });
    }
}
