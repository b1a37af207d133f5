package io.roce4j.transport.cm;

import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The state machine of one connection, on either side, from its REQ to the end of time-wait. Used under the lock. */
final class Exchange {
    /** How long a request may wait for the application: 69 s, as Linux's MRA asks. */
    private static final int SERVICE_TIMEOUT = Resender.LONGEST_TIMEOUT;

    private static final int APR_UNSUPPORTED = 2;

    enum Phase {
        REQ_SENT,
        REQ_RECEIVED,
        REP_SENT,
        ESTABLISHED,
        DREQ_SENT,
        /** Over, but remembered for as long as the peer may repeat itself. */
        TIME_WAIT
    }

    /** The application's queue pair and what was agreed for it. */
    private record Binding(QueuePair qp, int qpNumber, Terms terms) {}

    final InetSocketAddress peer;
    final int localId;

    private final Switchboard board;
    private final CmMessage request;
    private final boolean active;
    private Phase phase;
    private int remoteId;
    private Switchboard.@Nullable RemoteQp remoteQp;
    private @Nullable Binding binding;
    private @Nullable Resender resender;
    private Runnable cancelExpiry = () -> {};
    private @Nullable CmMessage rejection;
    private byte[] peerData = {};
    private boolean wasEstablished;
    private @Nullable ConnectionException failure;
    private final List<Runnable> observers = new ArrayList<>(0);

    private Exchange(Switchboard board, InetSocketAddress peer, CmMessage request, Phase phase) {
        this.board = board;
        this.peer = peer;
        this.localId = board.newId();
        this.request = request;
        this.phase = phase;
        this.active = phase == Phase.REQ_SENT;
    }

    static Exchange connect(Switchboard board, QueuePair qp, InetSocketAddress peer, ConnectOptions options) {
        Terms terms = board.termsFor(qp, peer, options);
        board.requireFittingMtu(terms.pathMtu());
        Exchange exchange = new Exchange(board, peer, terms.request(qp), Phase.REQ_SENT);
        board.addressRequest(exchange.request, peer, options)
                .set(CmField.REQ_LOCAL_ID, exchange.localId)
                .set(
                        CmField.REQ_SERVICE_ID,
                        ServiceId.of(ServiceId.CONNECTED, peer.getPort()).value())
                .set(CmField.REQ_CA_GUID, board.guid)
                .set(CmField.REQ_REMOTE_CM_TIMEOUT, options.cmTimeout())
                .set(CmField.REQ_LOCAL_CM_TIMEOUT, options.cmTimeout())
                .set(CmField.REQ_MAX_CM_RETRIES, options.cmRetries());
        board.remember(exchange);
        exchange.bind(qp, terms);
        exchange.insist(exchange.request, exchange::giveUp);
        return exchange;
    }

    static Exchange receive(Switchboard board, InetSocketAddress peer, CmMessage request, Switchboard.RemoteQp qp) {
        Exchange exchange = new Exchange(board, peer, request, Phase.REQ_RECEIVED);
        exchange.remoteId = request.localId();
        exchange.remoteQp = qp;
        exchange.peerData = AddressHeader.applicationData(request);
        exchange.cancelExpiry = board.port.schedule(
                Resender.nanos(SERVICE_TIMEOUT),
                () -> exchange.abort(RejectReason.TIMEOUT, "its request waited too long to be accepted"));
        return exchange;
    }

    /** A connection that has failed is closed at once, though its DREQ may have to be repeated. */
    Connection.State state() {
        return switch (phase) {
            case REQ_SENT, REQ_RECEIVED, REP_SENT -> Connection.State.CONNECTING;
            case ESTABLISHED -> Connection.State.ESTABLISHED;
            case DREQ_SENT -> failure == null ? Connection.State.DISCONNECTING : Connection.State.CLOSED;
            case TIME_WAIT -> Connection.State.CLOSED;
        };
    }

    boolean isClosed() {
        return state() == Connection.State.CLOSED;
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
        if (why != null && phase == Phase.ESTABLISHED) {
            failure = ConnectionException.queuePairFailed(peer, why, peerSilent);
        }
        if (phase == Phase.REP_SENT) {
            abort(RejectReason.NO_QP, "the queue pair ended before the connection was made");
        } else if (phase == Phase.ESTABLISHED) {
            disconnect();
        }
    }

    CmMessage request() {
        return request;
    }

    byte[] peerData() {
        return peerData.clone();
    }

    boolean wasEstablished() {
        return wasEstablished;
    }

    @Nullable
    ConnectionException failure() {
        return failure;
    }

    /** Returns the time that the peer may take to answer a message. */
    long responseNanos() {
        return Resender.nanos(responseTimeout());
    }

    void accept(QueuePair qp, ConnectOptions options) {
        Terms terms = board.termsFor(qp, peer, options);
        CmMessage reply = addressed(terms.answer(request, qp))
                .set(CmField.REP_CA_GUID, board.guid)
                .privateData(Messages.fitting(options.privateData(), CmType.REP, 0));
        if (phase == Phase.REQ_RECEIVED) {
            terms.makeReadyToReceive(qp);
            bind(qp, terms);
            enter(Phase.REP_SENT);
            insist(reply, this::giveUp);
        }
    }

    void reject(byte[] privateData) {
        if (phase == Phase.REQ_RECEIVED) {
            refuse(RejectReason.CONSUMER_DEFINED, Messages.ABOUT_REQ, privateData);
            end(ConnectionException.aborted(peer, "its request was rejected"));
        }
    }

    void disconnect() {
        switch (phase) {
            case REQ_SENT -> abort(RejectReason.TIMEOUT, "the connection was closed before it was made");
            case REQ_RECEIVED, REP_SENT ->
                abort(RejectReason.CONSUMER_DEFINED, "the connection was closed before it was made");
            case ESTABLISHED -> {
                releaseQueuePair();
                enter(Phase.DREQ_SENT);
                CmMessage goodbye = Messages.addressed(
                                CmMessage.of(CmType.DREQ), board.newTransactionId(), localId, remoteId)
                        .set(CmField.DREQ_REMOTE_QPN, remoteQp == null ? 0 : remoteQp.number());
                insist(goodbye, waited -> end(null));
            }
            case DREQ_SENT, TIME_WAIT -> {}
        }
    }

    /** Handles a message that names this connection and comes from its peer's address. */
    void onMessage(CmMessage message) {
        boolean fromPeer = message.localId() == remoteId;
        switch (message.type()) {
            case REQ -> onRepeatedRequest();
            case MRA -> onMoreTime(message);
            case REJ -> {
                if (phase != Phase.TIME_WAIT && (fromPeer || phase == Phase.REQ_SENT)) {
                    end(phase == Phase.DREQ_SENT ? null : ConnectionException.rejected(peer, message));
                }
            }
            case REP -> onReply(message);
            case RTU -> {
                if (fromPeer) {
                    onReadyToUse();
                }
            }
            case DREQ -> onDisconnectRequest(message);
            case DREP -> {
                if (fromPeer && phase == Phase.DREQ_SENT) {
                    end(null);
                }
            }
            case LAP -> send(Messages.answerTo(message, CmType.APR).set(CmField.APR_STATUS, APR_UNSUPPORTED));
            case APR, SIDR_REQ, SIDR_REP -> {}
        }
    }

    /** Handles the RTU, or the first packet on the queue pair, which proves as much. */
    void onReadyToUse() {
        Binding bound = binding;
        if (phase == Phase.REP_SENT && bound != null) {
            establish(bound, () -> bound.terms.makeReadyToSend(bound.qp));
        }
    }

    private void onRepeatedRequest() {
        if (phase == Phase.REQ_RECEIVED) {
            send(addressed(CmMessage.of(CmType.MRA)).set(CmField.MRA_SERVICE_TIMEOUT, SERVICE_TIMEOUT));
        } else if (phase == Phase.TIME_WAIT) {
            send(rejection != null ? rejection : Messages.rejectionOf(request, RejectReason.STALE_CONNECTION));
        }
    }

    private void onMoreTime(CmMessage mra) {
        int about = mra.getInt(CmField.MRA_ABOUT);
        boolean awaited = about == Messages.ABOUT_REQ
                ? phase == Phase.REQ_SENT
                : about == Messages.ABOUT_REP && phase == Phase.REP_SENT;
        if (awaited && resender != null) {
            resender.extend(mra.getInt(CmField.MRA_SERVICE_TIMEOUT));
        }
    }

    private void onReply(CmMessage reply) {
        Binding bound = binding;
        if (phase == Phase.REQ_SENT && bound != null) {
            onFirstReply(reply, bound);
        } else if (active && !wasEstablished) {
            send(Messages.rejectionOf(reply, RejectReason.STALE_CONNECTION));
        }
        if (active && phase == Phase.ESTABLISHED && reply.localId() == remoteId) {
            send(addressed(CmMessage.of(CmType.RTU)));
        }
    }

    private void onFirstReply(CmMessage reply, Binding bound) {
        remoteId = reply.localId();
        peerData = reply.privateData();
        var qp = new Switchboard.RemoteQp(
                peer.getAddress(), reply.get(CmField.REP_CA_GUID), reply.getInt(CmField.REP_QPN));
        if (board.evictStale(qp)) {
            refuse(RejectReason.STALE_CONNECTION, Messages.ABOUT_REP, new byte[0]);
            end(ConnectionException.aborted(peer, "it offers a queue pair that an earlier connection still uses"));
        } else if (!Terms.canServe(reply)) {
            refuse(RejectReason.INSUFFICIENT_RESPONDER_RESOURCES, Messages.ABOUT_REP, new byte[0]);
            end(ConnectionException.aborted(peer, "it wants more READs outstanding than a device can serve"));
        } else {
            remoteQp = qp;
            board.claim(qp, this);
            bound.terms.adopt(reply);
            establish(bound, () -> {
                bound.terms.makeReadyToReceive(bound.qp);
                bound.terms.makeReadyToSend(bound.qp);
            });
        }
    }

    /** A DREQ in place of the RTU means that the RTU was lost. Like Linux, we ignore one that names another QP. */
    private void onDisconnectRequest(CmMessage goodbye) {
        if (phase == Phase.TIME_WAIT || goodbye.localId() != remoteId) {
            send(Messages.answerTo(goodbye, CmType.DREP));
        } else if (phase != Phase.REQ_SENT
                && binding != null
                && goodbye.get(CmField.DREQ_REMOTE_QPN) == binding.qpNumber) {
            wasEstablished = true;
            end(null);
            send(Messages.answerTo(goodbye, CmType.DREP));
        }
    }

    private void establish(Binding bound, Runnable transitions) {
        try {
            transitions.run();
        } catch (VerbsException e) {
            abort(RejectReason.NO_QP, "the queue pair cannot be connected: " + e.getMessage());
            return;
        }
        wasEstablished = true;
        bound.terms.keepAlive().ifPresent(interval -> board.port.keepAlive(bound.qp, interval));
        enter(Phase.ESTABLISHED);
    }

    private void giveUp(long waitedNanos) {
        refuse(RejectReason.TIMEOUT, Messages.ABOUT_OTHER, new byte[0]);
        end(ConnectionException.unanswered(peer, waitedNanos));
    }

    private void abort(RejectReason reason, String why) {
        refuse(reason, phase == Phase.REQ_RECEIVED ? Messages.ABOUT_REQ : Messages.ABOUT_OTHER, new byte[0]);
        end(ConnectionException.aborted(peer, why));
    }

    private void refuse(RejectReason reason, int about, byte[] privateData) {
        CmMessage refusal = addressed(CmMessage.of(CmType.REJ))
                .set(CmField.REJ_ABOUT, about)
                .set(CmField.REJ_REASON, reason.code())
                .privateData(privateData);
        if (reason == RejectReason.TIMEOUT) {
            // We may not know the peer's ID yet, so Linux finds the connection by our GUID and ID.
            refusal.set(CmField.REJ_INFO_LENGTH, Long.BYTES)
                    .setBytes(
                            CmField.REJ_INFO,
                            ByteBuffer.allocate(Long.BYTES).putLong(board.guid).array());
        }
        rejection = refusal;
        send(refusal);
    }

    private void end(@Nullable ConnectionException cause) {
        failure = failure == null ? cause : failure;
        // A queue pair that never got past INIT stays as it is, for another attempt.
        if (phase == Phase.REP_SENT || phase == Phase.ESTABLISHED) {
            releaseQueuePair();
        } else if (binding != null) {
            board.release(binding.qp, this);
        }
        long packetsLinger = wasEstablished && binding != null ? 2 * Resender.nanos(binding.terms.ackTimeout()) : 0;
        long messagesLinger = responseNanos() * (request.get(CmField.REQ_MAX_CM_RETRIES) + 1);
        binding = null;
        enter(Phase.TIME_WAIT);
        board.retire(this, remoteQp, packetsLinger, messagesLinger);
    }

    private void releaseQueuePair() {
        if (binding != null) {
            board.release(binding.qp, this);
            Switchboard.unlessClosed(binding.qp, qp -> {
                if (qp.state() != QpState.RESET) {
                    qp.modify(QpState.ERR);
                }
            });
        }
    }

    private void bind(QueuePair qp, Terms terms) {
        binding = new Binding(qp, qp.number(), terms);
        board.hold(qp, this);
    }

    /** Every change of phase ends the timer of the phase before. */
    void enter(Phase next) {
        phase = next;
        cancelExpiry.run();
        if (resender != null) {
            resender.stop();
        }
        observers.forEach(Runnable::run);
        if (isClosed()) {
            observers.clear();
        }
    }

    private void insist(CmMessage message, LongConsumer onSilence) {
        int retries = request.getInt(CmField.REQ_MAX_CM_RETRIES);
        resender = new Resender(board.port, peer.getAddress(), message, responseTimeout(), retries, onSilence);
    }

    private int responseTimeout() {
        return request.getInt(active ? CmField.REQ_REMOTE_CM_TIMEOUT : CmField.REQ_LOCAL_CM_TIMEOUT);
    }

    private CmMessage addressed(CmMessage message) {
        return Messages.addressed(message, request.transactionId(), localId, remoteId);
    }

    private void send(CmMessage message) {
        board.send(peer.getAddress(), message);
    }
}
