package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Mtu;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Sender;
import io.roce4j.transport.internal.engine.Timers;
import java.net.InetAddress;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The congestion window that all RC queue pairs towards one address share, since they fill the same socket there, and
 * the rotation in which they use it.
 *
 * <p>It counts the cost of all that was sent. Each packet remembers that count as its mark. Packets arrive in order, so
 * an answer to one shows that all before its mark have left the network, even those of a queue pair that is dead.
 */
final class PeerWindow extends Sender {
    /** What a packet takes in a socket buffer beside its payload. */
    static final int PACKET_OVERHEAD = 512;
    /** The most that one READ is charged, so that a long one does not shut the others out. */
    static final int MAX_CHARGE = 32 * (Mtu.MAX + PACKET_OVERHEAD);

    private static final int FULL_PACKET = Mtu.MAX + PACKET_OVERHEAD;
    /** The packets in one queue pair's turn, the last of which asks for an ACK. */
    private static final int QUANTUM = 16;
    /** On a path faster than this, a queue pair that is alone takes a whole burst. On others its ACK could come too late. */
    private static final long FAST_ROUND_TRIP = 4_000_000;

    private static final int INITIAL_WINDOW = 32 * FULL_PACKET;
    private static final int MAX_WINDOW = 256 * FULL_PACKET;
    /** This many packets fit the smallest socket buffer, so a NAK below it is no sign of congestion. */
    private static final int NAK_FLOOR_PACKETS = 20;

    private static final int TIMEOUT_FLOOR = 4 * FULL_PACKET;
    private static final long LOSS_MEMORY = 1_000_000_000;
    private static final long MIN_STALL = 2_000_000;
    private static final long NO_SAMPLE = Long.MAX_VALUE;

    final InetAddress address;
    int members;

    private final Engine engine;
    private final ArrayDeque<RcRequester> waiting = new ArrayDeque<>();
    /** Those that may send one packet whatever the window says. */
    private final ArrayDeque<RcRequester> probing = new ArrayDeque<>();

    private final Timers.Timer stallTimer;
    private long sent;
    private long delivered;
    private long window = INITIAL_WINDOW;
    private long slowStartLimit = MAX_WINDOW;
    /** Losses of packets up to this mark belong to a cut that was made already. */
    private long recoveryMark = -1;

    private long lossyUntil;
    private long sampleMark = NO_SAMPLE;
    private long sampleTime;
    private long roundTrip;
    /** When the first packet left after the peer's last answer. */
    private long unansweredSince = Timers.NEVER;

    private boolean stalled;
    private @Nullable RcRequester inTurn;

    PeerWindow(Engine engine, InetAddress address) {
        this.engine = engine;
        this.address = address;
        stallTimer = engine.timers.create(() -> {
            stalled = true;
            engine.schedule(this);
        });
    }

    void enqueue(RcRequester requester) {
        waiting.addLast(requester);
        engine.scheduleFirst(this);
    }

    void remove(RcRequester requester) {
        waiting.remove(requester);
    }

    /** Lets {@code requester} send one packet at once. With a silent peer, no turn might come for minutes. */
    void probe(RcRequester requester) {
        probing.addLast(requester);
        engine.schedule(this);
    }

    /** The peer has answered some queue pair. */
    void onAnswer() {
        unansweredSince = Timers.NEVER;
    }

    /** Tells whether the peer has answered no queue pair for this long. */
    boolean isSilentFor(long nanos) {
        return engine.now() - nanos >= unansweredSince;
    }

    void close() {
        stallTimer.discard();
    }

    /** Accounts for a packet, and returns its mark. If it is {@code timeable}, its answer may time the round trip. */
    long charge(long cost, boolean timeable) {
        sent += cost;
        unansweredSince = Math.min(unansweredSince, engine.now());
        if (timeable && sampleMark == NO_SAMPLE) {
            sampleMark = sent;
            sampleTime = engine.now();
        }
        return sent;
    }

    /** The packet with {@code mark} was answered. */
    void onDelivered(long mark) {
        long gained = mark - delivered;
        if (gained <= 0) {
            return;
        }
        if (mark >= sampleMark) {
            long sample = engine.now() - sampleTime;
            roundTrip = roundTrip == 0 ? sample : roundTrip + (sample - roundTrip) / 8;
            sampleMark = NO_SAMPLE;
        }
        window = Math.min(MAX_WINDOW, window + (window < slowStartLimit ? gained : gained * FULL_PACKET / window));
        release(mark);
    }

    /** A queue pair whose newest packet has {@code mark} goes back, after a NAK or after silence. */
    void onLoss(long mark, int mtu, boolean silence) {
        // Silence on one queue pair says nothing about the path if later packets of others got through.
        if (mark > recoveryMark && (!silence || mark > delivered)) {
            recoveryMark = sent;
            slowStartLimit = Math.max(NAK_FLOOR_PACKETS * (long) (mtu + PACKET_OVERHEAD), window * 3 / 4);
            window = Math.min(window, silence ? TIMEOUT_FLOOR : slowStartLimit);
        }
        abandon(mark);
    }

    /** No answer will come for a queue pair's packets up to {@code mark}. */
    void abandon(long mark) {
        sampleMark = NO_SAMPLE;
        release(mark);
    }

    /** The peer is alive, and a packet was lost. */
    void noteLossyPath() {
        lossyUntil = engine.now() + LOSS_MEMORY;
    }

    boolean isLossy() {
        return engine.now() < lossyUntil;
    }

    long roundTrip() {
        return roundTrip;
    }

    @Override
    protected boolean transmit() {
        for (int budget = BURST; !probing.isEmpty(); budget--) {
            if (budget == 0 || !engine.outbox.isWritable()) {
                return true;
            }
            inTurn = probing.removeFirst();
            inTurn.probe();
            inTurn = null;
        }
        for (int budget = BURST; !waiting.isEmpty(); ) {
            if (budget < QUANTUM || !engine.outbox.isWritable()) {
                return true;
            }
            int wanted = waiting.size() == 1 && roundTrip > 0 && roundTrip < FAST_ROUND_TRIP ? budget : QUANTUM;
            int allowed = allowance(wanted, waiting.getFirst().qp.mtu + PACKET_OVERHEAD);
            if (allowed == 0) {
                if (!stallTimer.isSet()) {
                    stallTimer.set(engine.now() + Math.max(MIN_STALL, 4 * roundTrip));
                }
                return false;
            }
            stalled = false;
            inTurn = waiting.removeFirst();
            budget -= Math.max(1, inTurn.takeTurn(allowed));
            inTurn = null;
        }
        return false;
    }

    @Override
    protected void onFault(Throwable thrown) {
        engine.schedule(this);
        if (inTurn != null) {
            inTurn.qp.crash(thrown);
            inTurn = null;
        }
    }

    private int allowance(int wanted, int packetCost) {
        long room = window - (sent - delivered);
        // Waiting for room for the whole turn, or half the window, keeps bursts long, and each burst is one system
        // call.
        if (room >= Math.min((long) wanted * packetCost, window / 2)) {
            return (int) Math.min(wanted, room / packetCost);
        }
        // When all that fills the window goes unanswered, one more packet finds out whether the way is free.
        return stalled ? 1 : 0;
    }

    private void release(long mark) {
        if (mark > delivered) {
            delivered = mark;
            stallTimer.cancel();
            if (!waiting.isEmpty()) {
                engine.schedule(this);
            }
        }
    }
}
