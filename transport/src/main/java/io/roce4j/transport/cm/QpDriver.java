package io.roce4j.transport.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.cm.Call;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.Messages;
import io.roce4j.transport.internal.cm.Offer;
import io.roce4j.transport.internal.verbs.Transitions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Moves an application's queue pair as its connection's exchange goes on, as librdmacm does for C. Used under the lock. */
final class QpDriver {
    private static final byte[] NO_DATA = {};

    final Exchange exchange;
    private final Switchboard board;
    private final QueuePair qp;
    private final QpAttributes wanted;
    private final Optional<Duration> keepAlive;
    private final List<Runnable> observers = new ArrayList<>(0);
    /** One that never got past INIT stays as it is, for another attempt. */
    private boolean qpInUse;

    private boolean wasEstablished;
    private @Nullable ConnectionException failure;

    private QpDriver(Switchboard board, Exchange exchange, QueuePair qp, ConnectOptions options) {
        this.board = board;
        this.exchange = exchange;
        this.qp = qp;
        wanted = options.attributes();
        keepAlive = options.keepAlive();
    }

    static QpDriver connect(Switchboard board, QueuePair qp, InetSocketAddress peer, ConnectOptions options) {
        board.requireConnectable(qp);
        Call call = board.call(ServiceId.CONNECTED, peer, options);
        QpAttributes wanted = new QpAttributes()
                .pathMtu(board.device.activeMtu())
                .setAll(options.attributes())
                .path(new AddressVector(peer.getAddress(), options.trafficClass(), CmAgent.HOP_LIMIT));
        board.requireFittingMtu(wanted.pathMtu());
        Exchange exchange = board.agent.connect(call, wanted, offer(qp, wanted, wanted, options.privateData()));
        return new QpDriver(board, exchange, qp, options).attach();
    }

    /** If the peer has given up, the result is closed. */
    static QpDriver accept(Switchboard board, Exchange exchange, QueuePair qp, ConnectOptions options) {
        board.requireConnectable(qp);
        Messages.fitting(options.privateData(), CmType.REP, 0);
        QpDriver driver = new QpDriver(board, exchange, qp, options);
        if (exchange.isOver()) {
            driver.onEnd();
            return driver;
        }
        QpAttributes terms = driver.terms();
        terms.responderReadDepth(Math.min(terms.responderReadDepth(), driver.wanted.responderReadDepth()));
        driver.makeReadyToReceive(terms);
        // A caller that asked for a short ACK timeout is promised a delay that does not raise it.
        int ackDelay = terms.timeout() == 0
                ? CmAgent.ACK_DELAY
                : Math.max(0, Math.min(CmAgent.ACK_DELAY, terms.timeout() - 2));
        exchange.accept(offer(qp, terms, driver.wanted, options.privateData()), ackDelay);
        return driver.attach();
    }

    /** A connection that has failed is closed at once, though its DREQ may have to be repeated. */
    Connection.State state() {
        return switch (exchange.phase()) {
            case REQ_SENT, REQ_RECEIVED, REP_SENT, REP_RECEIVED -> Connection.State.CONNECTING;
            case ESTABLISHED -> Connection.State.ESTABLISHED;
            case DREQ_SENT -> failure == null ? Connection.State.DISCONNECTING : Connection.State.CLOSED;
            case DREQ_RECEIVED, TIME_WAIT, IDLE -> Connection.State.CLOSED;
        };
    }

    boolean isClosed() {
        return state() == Connection.State.CLOSED;
    }

    boolean wasEstablished() {
        return wasEstablished;
    }

    @Nullable
    ConnectionException failure() {
        return failure;
    }

    /** Runs {@code observer} now, and after each change of phase until the connection is closed. */
    void observe(Runnable observer) {
        observer.run();
        if (!isClosed()) {
            observers.add(observer);
        }
    }

    /** Before its REP has come, a REQ is left to run its course: the REP is then refused for want of a queue pair. */
    void onQueuePairEnded(@Nullable String why, boolean peerSilent) {
        if (exchange.phase() == Exchange.Phase.REP_SENT) {
            abort(RejectReason.NO_QP, "the queue pair ended before the connection was made");
        } else if (exchange.phase() == Exchange.Phase.ESTABLISHED) {
            failure = why == null ? null : ConnectionException.queuePairFailed(exchange.peer(), why, peerSilent);
            exchange.disconnect();
        }
    }

    private static Offer offer(QueuePair qp, QpAttributes depths, QpAttributes wanted, byte[] privateData) {
        return new Offer(
                qp.number(),
                0,
                privateData,
                qp.config().sharedReceiveQueue().isPresent(),
                depths.responderReadDepth(),
                depths.readDepth(),
                1,
                wanted.retryCount(),
                wanted.rnrRetry());
    }

    private QpDriver attach() {
        board.drivers.put(qp, this);
        exchange.observe(this::onPhase);
        return this;
    }

    private void onPhase(Exchange.Phase phase) {
        switch (phase) {
            case REP_RECEIVED -> onReply();
            case ESTABLISHED -> onEstablished();
            case DREQ_SENT -> releaseQueuePair();
            case DREQ_RECEIVED -> {
                releaseQueuePair();
                exchange.disconnect();
            }
            case TIME_WAIT, IDLE -> onEnd();
            case REQ_SENT, REQ_RECEIVED, REP_SENT -> {}
        }
        observers.forEach(Runnable::run);
        if (isClosed()) {
            observers.clear();
        }
    }

    /** Like Linux, a REP may ask for more READs than were offered. */
    private void onReply() {
        if (exchange.peerOffer().responderResources() > DeviceLimits.MAX_READ_DEPTH) {
            abort(
                    RejectReason.INSUFFICIENT_RESPONDER_RESOURCES,
                    "it wants more READs outstanding than a device can serve");
        } else if (tryMoving(() -> makeReadyToReceive(terms()))) {
            exchange.confirm();
        }
    }

    private void onEstablished() {
        wasEstablished =
                tryMoving(() -> qp.modify(QpState.RTS, Transitions.requiredFor(QpType.RC, QpState.RTS, terms())));
        if (wasEstablished) {
            keepAlive.ifPresent(interval -> board.port.keepAlive(qp, interval));
        }
    }

    private void onEnd() {
        exchange.observe(phase -> {});
        releaseQueuePair();
        InetSocketAddress peer = exchange.peer();
        failure = failure != null
                ? failure
                : switch (exchange.ending()) {
                    case NONE, DISCONNECTED, DREQ_UNANSWERED -> null;
                    case UNANSWERED -> ConnectionException.unanswered(peer, exchange.waitedNanos());
                    case REJECTED_BY_PEER -> ConnectionException.rejected(peer, exchange.rejection());
                    case REJECTED_HERE -> ConnectionException.aborted(peer, whyRejected());
                };
    }

    private String whyRejected() {
        int reason = exchange.rejection().getInt(CmField.REJ_REASON);
        if (reason == RejectReason.STALE_CONNECTION.code()) {
            return "it offers a queue pair that an earlier connection still uses";
        }
        boolean expired =
                reason == RejectReason.TIMEOUT.code() && exchange.agreed().has(QpAttributes.Name.DESTINATION_QP);
        return expired ? "its request waited too long to be accepted" : "the connection was closed before it was made";
    }

    private QpAttributes terms() {
        QpAttributes agreed = exchange.agreed();
        return agreed.readDepth(Math.min(agreed.readDepth(), wanted.readDepth()))
                .minRnrTimer(wanted.minRnrTimer());
    }

    private void makeReadyToReceive(QpAttributes terms) {
        qp.modify(QpState.INIT, new QpAttributes().access(wanted.access()));
        qp.modify(QpState.RTR, Transitions.requiredFor(QpType.RC, QpState.RTR, terms));
        qpInUse = true;
    }

    private boolean tryMoving(Runnable transitions) {
        try {
            transitions.run();
            return true;
        } catch (VerbsException e) {
            abort(RejectReason.NO_QP, "the queue pair cannot be connected: " + e.getMessage());
            return false;
        }
    }

    private void abort(RejectReason reason, String why) {
        failure = ConnectionException.aborted(exchange.peer(), why);
        exchange.reject(reason.code(), NO_DATA);
    }

    private void releaseQueuePair() {
        if (board.drivers.remove(qp, this) && qpInUse) {
            Switchboard.unlessClosed(qp, used -> {
                if (used.state() != QpState.RESET) {
                    used.modify(QpState.ERR);
                }
            });
        }
    }
}
