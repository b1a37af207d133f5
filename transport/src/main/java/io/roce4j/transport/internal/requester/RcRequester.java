package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Counter;
import io.roce4j.transport.QpState;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.queue.QpContext;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The requester of a reliable connection, with go-back-N. PSNs are kept as sequence numbers that never wrap: {@code
 * unacknowledged <= next <= highest}.
 */
final class RcRequester extends Requester {
    /** No packet is sent further than this ahead of the oldest unacknowledged one. */
    private static final int MAX_OUTSTANDING = 256;

    /** At least so many of the queued messages ask for an ACK, which lets the application refill the queue in time. */
    private static final int ACKS_PER_QUEUE = 4;

    private final PeerWindows windows;
    private final RetryPolicy retries;
    private final Timers.Timer timer;
    private final long[] marks = new long[MAX_OUTSTANDING];
    private final Responses responses;
    private @Nullable PeerWindow window;
    private boolean waitingForTurn;

    private long unacknowledged;
    private long next;
    private long highest;
    /** The position of the request that {@link #next} lies in. */
    private long cursor;

    private long newestMark;
    /** The messages that have ended since a packet last asked for an ACK. */
    private int messagesUnasked;

    private int readsOutstanding;
    private long receivesStarted;
    private long receivesCompleted;
    private long receiveLimit = Long.MAX_VALUE;
    /** Whether the requester went back and has seen no progress since. */
    private boolean recovering;

    private boolean peerNotReady;
    private boolean waitIsEarly;

    /** When the requester, with nothing in flight, began to wait for a turn. The timer then runs for {@link #probe}. */
    private long idleWaitStart = Timers.NEVER;

    RcRequester(QpContext qp, PeerWindows windows) {
        super(qp);
        this.windows = windows;
        retries = new RetryPolicy(qp);
        responses = new Responses(qp);
        timer = qp.engine.timers.create(this::onTimer);
    }

    @Override
    public void begin(int psn) {
        super.begin(psn);
        unacknowledged = psn;
        next = psn;
        highest = psn;
        window = windows.join(qp.route().path().destination());
    }

    @Override
    public void pathChanged() {
        InetAddress peer = window == null ? null : qp.route().path().destination();
        if (peer != null && !peer.equals(window().address)) {
            halt();
            window = windows.join(peer);
            newestMark = 0;
            peerNotReady = false;
            goBack();
        }
    }

    @Override
    public void resume() {
        if (window != null && !waitingForTurn && !peerNotReady && cursor < queue.tail()) {
            waitingForTurn = true;
            window.enqueue(this);
        }
        if (waitingForTurn && !peerNotReady && next == unacknowledged && !timer.isSet()) {
            awaitTurn();
        }
    }

    @Override
    void halt() {
        stopTimer();
        timer.discard();
        if (window != null) {
            if (waitingForTurn) {
                window.remove(this);
            }
            window.abandon(newestMark);
            windows.leave(window);
        }
        window = null;
        waitingForTurn = false;
    }

    @Override
    public Host.Wait waitsFor() {
        if (queue.isEmpty() || highest == unacknowledged) {
            return super.waitsFor();
        }
        return retries.hasTimedOut()
                ? Host.Wait.AN_ANSWER_TO_A_RESEND
                : retries.wasNotReady() ? Host.Wait.A_RECEIVE_AT_THE_PEER : Host.Wait.AN_ANSWER;
    }

    /** Sends up to {@code wanted} packets, and returns their number. */
    int takeTurn(int wanted) {
        waitingForTurn = false;
        return send(wanted);
    }

    /** Sends one packet out of turn. */
    void probe() {
        if (waitingForTurn && idleWaitStart != Timers.NEVER) {
            send(1);
        }
    }

    private int send(int wanted) {
        long waited = 0;
        if (idleWaitStart != Timers.NEVER) {
            // With a silent peer the wait for the turn counts towards the timeout, so that its death is noticed in
            // time.
            waited = Math.min(qp.engine.now() - idleWaitStart, retries.fullWait() / 2);
            waited = window().isSilentFor(waited) ? waited : 0;
            stopTimer();
        }
        int allowed = peerNotReady ? 0 : qp.beginTurn(wanted);
        int sent = 0;
        while (sent < allowed && cursor < queue.tail() && next - unacknowledged < MAX_OUTSTANDING) {
            WorkRequest request = queue.at(cursor);
            if ((cursor == unstarted && !tryStart(request)) || request.failure != null) {
                break;
            }
            if (next < request.endSequence()) {
                // A full link has room for one last packet, which asks for the ACK.
                allowed = qp.engine.outbox.isWritable() ? allowed : sent + 1;
                // A READ counts for the packets that it will bring.
                sent += request.needsOwnResponse() ? (int) Math.min(allowed, request.endSequence() - next) : 1;
                boolean endsBurst = sent >= allowed || next + 1 - unacknowledged == MAX_OUTSTANDING;
                sendNext(request, endsBurst || needsAnswerNow(request));
            }
            if (next >= request.endSequence()) {
                cursor++;
            }
        }
        if (sent > 0 && !timer.isSet()) {
            startTimer(waited);
        }
        if (retire() || (sent > 0 && sent >= allowed)) {
            resume();
        }
        return sent;
    }

    /**
     * Tells whether the next packet of {@code request} must ask for an ACK although the burst may go on. The end of a
     * message need not if the following one is sure to leave at once, and enough is queued to keep the link busy meanwhile.
     */
    private boolean needsAnswerNow(WorkRequest request) {
        if (request.needsOwnResponse()) {
            return true;
        }
        if (next + 1 < request.endSequence()) {
            return false;
        }
        if (cursor + 1 != unstarted
                || unstarted == queue.tail()
                || (messagesUnasked + 1L) * ACKS_PER_QUEUE >= queue.tail() - queue.head()
                || window().isLossy()) {
            return true;
        }
        WorkRequest following = queue.at(unstarted);
        return following.isLocal() || !tryStart(following) || following.failure != null;
    }

    private boolean tryStart(WorkRequest request) {
        boolean oldest = unstarted == queue.head();
        boolean mustWait = (request.fenced && readsOutstanding > 0)
                || (request.opcode == SendOpcode.LOCAL_INVALIDATE && !oldest)
                || (request.needsOwnResponse() && readsOutstanding >= Math.max(1, qp.readDepth))
                // Without a credit a message goes alone: its ACK or RNR NAK tells how things stand.
                || (request.takesReceive() && receivesStarted >= receiveLimit && !oldest)
                || nextFreeSequence - unacknowledged + Mtu.packets(request.length, qp.mtu) > Psn.WINDOW;
        if (qp.state != QpState.RTS || mustWait) {
            return false;
        }
        start(request);
        readsOutstanding += request.needsOwnResponse() ? 1 : 0;
        receivesStarted += request.takesReceive() ? 1 : 0;
        request.receivesTaken = receivesStarted;
        return true;
    }

    private void sendNext(WorkRequest request, boolean ackRequest) {
        boolean ownResponse = request.needsOwnResponse();
        int payload = writer.write(request, next, ackRequest, next >= highest);
        if (payload == RequestWriter.BAD_BUFFER) {
            request.failure = CompletionStatus.LOCAL_PROTECTION_ERROR;
            return;
        }
        boolean fresh = next >= highest;
        if (!fresh) {
            qp.count(Counter.RETRANSMITTED_PACKETS);
        }
        long cost = ownResponse ? responseCost(request, next) : payload + PeerWindow.PACKET_OVERHEAD;
        newestMark = window().charge(cost, fresh && ackRequest);
        request.mark = newestMark;
        marks[(int) next & (MAX_OUTSTANDING - 1)] = newestMark;
        next = ownResponse ? request.endSequence() : next + 1;
        highest = Math.max(highest, next);
        messagesUnasked = ackRequest ? 0 : messagesUnasked + (next == request.endSequence() ? 1 : 0);
    }

    private long responseCost(WorkRequest request, long from) {
        long packets = request.endSequence() - from;
        return Math.min(
                PeerWindow.MAX_CHARGE,
                Math.min(request.length, packets * qp.mtu) + packets * PeerWindow.PACKET_OVERHEAD);
    }

    @Override
    public void onResponse(PacketView packet, ByteBuffer bytes) {
        window().onAnswer();
        long sequence = unacknowledged + Psn.distance((int) unacknowledged, packet.psn());
        if (sequence >= highest) {
            qp.count(Counter.PACKETS_DROPPED);
            return;
        }
        boolean bare = packet.opcode().kind() == Kind.ACKNOWLEDGE;
        int syndrome = packet.opcode().has(Header.AETH) ? packet.syndrome() : Syndrome.ACK;
        boolean positive = Syndrome.isAck(syndrome);
        long through = bare && positive ? sequence + 1 : sequence;
        acknowledgeSends(through);
        if (window == null) {
            return;
        }
        CompletionStatus error = Responses.errorOf(packet.opcode().kind(), syndrome);
        if (error != null && oldestHolds(sequence)) {
            fail(error);
        } else if (through > unacknowledged) {
            onNak(Counter.IMPLIED_NAKS);
        } else if (through < unacknowledged) {
            return;
        } else if (!bare) {
            onData(queue.at(queue.head()), packet, bytes);
        } else if (syndrome == Syndrome.NAK_SEQUENCE) {
            onNak(Counter.SEQUENCE_NAKS_RECEIVED);
        } else if (!positive) {
            onNotReady(syndrome);
        }
        if (positive && packet.opcode().has(Header.AETH)) {
            receiveLimit = receivesCompleted + Syndrome.credits(syndrome);
        }
        resume();
    }

    /** Takes the packets of SENDs and WRITEs before {@code through} as delivered, up to the first READ or atomic. */
    private void acknowledgeSends(long through) {
        long before = unacknowledged;
        while (unacknowledged < through
                && window != null
                && !queue.at(queue.head()).needsOwnResponse()) {
            unacknowledged = Math.min(through, queue.at(queue.head()).endSequence());
            retire();
        }
        if (unacknowledged > before && window != null) {
            onProgress(marks[(int) (unacknowledged - 1) & (MAX_OUTSTANDING - 1)]);
        }
    }

    private void onData(WorkRequest request, PacketView packet, ByteBuffer bytes) {
        CompletionStatus status = responses.place(request, unacknowledged, packet, bytes);
        if (status != CompletionStatus.SUCCESS) {
            fail(status);
            return;
        }
        unacknowledged++;
        onProgress(request.mark - responseCost(request, unacknowledged));
        retire();
    }

    private void onProgress(long mark) {
        if (retries.hasTimedOut() && !waitIsEarly) {
            window().noteLossyPath();
        }
        // After a change of peer, marks of the earlier window are left over.
        window().onDelivered(Math.min(mark, newestMark));
        retries.onProgress();
        recovering = false;
        peerNotReady = false;
        next = Math.max(next, unacknowledged);
        if (next > unacknowledged) {
            startTimer(0);
        } else {
            stopTimer();
        }
    }

    /** Completes the oldest requests as far as they are done, and tells whether there were any. */
    private boolean retire() {
        long before = queue.head();
        while (queue.head() < unstarted) {
            WorkRequest request = queue.at(queue.head());
            if (request.failure != null) {
                fail(request.failure);
            } else if (request.endSequence() <= unacknowledged) {
                readsOutstanding -= request.needsOwnResponse() ? 1 : 0;
                receivesCompleted = request.receivesTaken;
                queue.complete(CompletionStatus.SUCCESS);
            } else {
                break;
            }
        }
        cursor = Math.max(cursor, queue.head());
        checkDrained();
        return queue.head() > before;
    }

    private void onNak(Counter kind) {
        if (!recovering) {
            qp.count(kind);
            window().noteLossyPath();
            window().onLoss(newestMark, qp.mtu, false);
            retry(false);
        }
    }

    private void onNotReady(int syndrome) {
        qp.count(Counter.RNR_NAKS_RECEIVED);
        if (peerNotReady) {
            return;
        }
        if (!retries.retryNotReady()) {
            fail(CompletionStatus.RNR_RETRY_EXCEEDED);
            return;
        }
        window().abandon(newestMark);
        peerNotReady = true;
        goBack();
        timer.set(qp.engine.now() + Syndrome.rnrDelayNanos(syndrome));
    }

    private void onTimer() {
        if (idleWaitStart != Timers.NEVER) {
            if (window().isSilentFor(retries.fullWait() / 2)) {
                window().probe(this);
            } else {
                timer.set(qp.engine.now() + retries.fullWait() / 8);
            }
            return;
        }
        if (peerNotReady) {
            peerNotReady = false;
            resume();
            return;
        }
        qp.count(Counter.ACK_TIMEOUTS);
        window().onLoss(newestMark, qp.mtu, !waitIsEarly);
        retry(true);
    }

    private void retry(boolean silence) {
        if (retries.retry(silence)) {
            goBack();
            qp.engine.hurry();
        } else {
            fail(CompletionStatus.RETRY_EXCEEDED);
        }
    }

    private void goBack() {
        recovering = true;
        next = unacknowledged;
        cursor = queue.head();
        stopTimer();
        resume();
    }

    private void awaitTurn() {
        if (qp.timeout != 0) {
            idleWaitStart = qp.engine.now();
            timer.set(idleWaitStart + retries.fullWait() / 2);
        }
    }

    private void stopTimer() {
        idleWaitStart = Timers.NEVER;
        timer.cancel();
    }

    private void startTimer(long waited) {
        stopTimer();
        if (qp.timeout == 0) {
            return;
        }
        long wait = retries.nextWait(window());
        waitIsEarly = wait < retries.fullWait();
        timer.set(qp.engine.now() + wait - (waitIsEarly ? 0 : waited));
    }

    private void fail(CompletionStatus status) {
        queue.complete(status);
        qp.failAfter(status);
    }

    /** rxe names a READ that fails part-way by its first PSN, which may be acknowledged already. */
    private boolean oldestHolds(long sequence) {
        if (queue.head() == unstarted) {
            return false;
        }
        WorkRequest oldest = queue.at(queue.head());
        return sequence >= oldest.firstSequence && sequence < oldest.endSequence();
    }

    private PeerWindow window() {
        return Objects.requireNonNull(window);
    }
}
