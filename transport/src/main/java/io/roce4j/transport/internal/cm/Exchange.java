package io.roce4j.transport.internal.cm;

import io.roce4j.codec.Psn;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.internal.Checks;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one connection, on either side, from its REQ to the end of time-wait. It waits for its user in the
 * three phases that end in RECEIVED.
 */
public final class Exchange {
    /** How long a peer is asked to wait for the application: 69 s, as in Linux's MRA. */
    public static final int SERVICE_TIMEOUT = Resender.LONGEST_TIMEOUT;

    private static final int APR_UNSUPPORTED = 2;
    private static final byte[] NO_DATA = {};

    /** In the order in which they can follow each other. */
    public enum Phase {
        REQ_SENT,
        REQ_RECEIVED,
        REP_SENT,
        REP_RECEIVED,
        ESTABLISHED,
        DREQ_SENT,
        DREQ_RECEIVED,
        /** Over, but the connection's packets may still be on their way. */
        TIME_WAIT,
        /** Over, and remembered only for as long as the peer may repeat a message. */
        IDLE
    }

    /** How time-wait came about. */
    public enum Ending {
        NONE,
        DISCONNECTED,
        DREQ_UNANSWERED,
        /** The REQ or the REP drew no answer. */
        UNANSWERED,
        REJECTED_BY_PEER,
        REJECTED_HERE
    }

    final int localId;
    final CmMessage request;
    CmAgent.@Nullable RemoteQp remoteQp;

    private final CmAgent agent;
    private final InetSocketAddress peer;
    private final Terms terms;
    private final boolean active;
    private Phase phase;
    private Ending ending = Ending.NONE;
    private Consumer<Phase> observer = next -> {};
    private int remoteId;
    private @Nullable Resender resender;
    private @Nullable CmMessage rejection;
    private long goodbyeTransaction;
    private long waitedNanos;
    private boolean wasEstablished;

    private Exchange(CmAgent agent, InetSocketAddress peer, CmMessage request, QpAttributes start, Phase phase) {
        this.agent = agent;
        this.peer = peer;
        this.request = request;
        this.phase = phase;
        localId = agent.newId();
        terms = new Terms(start.receivePsn(agent.port.random().nextInt(Psn.MASK + 1)));
        active = phase == Phase.REQ_SENT;
    }

    static Exchange connect(CmAgent agent, Call call, QpAttributes path, Offer offer) {
        CmMessage request = agent.request(CmType.REQ, CmField.REQ_SERVICE_ID, call, offer.privateData());
        Exchange exchange = new Exchange(agent, call.peer(), request, path.copy(), Phase.REQ_SENT);
        exchange.terms
                .request(request, agent.address, offer)
                .set(CmField.REQ_LOCAL_ID, exchange.localId)
                .set(CmField.REQ_CA_GUID, agent.guid)
                .set(CmField.REQ_REMOTE_CM_TIMEOUT, call.cmTimeout())
                .set(CmField.REQ_LOCAL_CM_TIMEOUT, call.cmTimeout())
                .set(CmField.REQ_MAX_CM_RETRIES, call.cmRetries());
        exchange.insist(request, exchange::giveUp);
        return exchange;
    }

    static Exchange receive(CmAgent agent, InetSocketAddress peer, CmMessage request) {
        Exchange exchange = new Exchange(agent, peer, request, new QpAttributes(), Phase.REQ_RECEIVED);
        exchange.remoteId = request.localId();
        exchange.terms.adoptRequest(peer.getAddress(), request);
        return exchange;
    }

    /** Tells {@code user} of each new phase, in place of any earlier one. It may answer at once. */
    public void observe(Consumer<Phase> user) {
        observer = user;
    }

    public InetSocketAddress peer() {
        return peer;
    }

    public Phase phase() {
        return phase;
    }

    public Ending ending() {
        return ending;
    }

    public boolean isOver() {
        return phase.compareTo(Phase.TIME_WAIT) >= 0;
    }

    /** Tells whether this side sent the REQ. */
    public boolean isActive() {
        return active;
    }

    public boolean wasEstablished() {
        return wasEstablished;
    }

    /** Returns what the peer's REQ or REP said, as this side is to read it. */
    public Offer peerOffer() {
        return terms.peer;
    }

    /** Returns the attributes that are settled so far. */
    public QpAttributes agreed() {
        return terms.agreed.copy();
    }

    /** Returns the REJ, from either side, that ended the exchange. */
    public CmMessage rejection() {
        return Objects.requireNonNull(rejection);
    }

    /** Returns how long an unanswered REQ or REP was waited for. */
    public long waitedNanos() {
        return waitedNanos;
    }

    /** Returns the time that the peer may take to answer a message. */
    public long responseNanos() {
        return Resender.nanos(responseTimeout());
    }

    /** Answers the REQ. {@code ackDelay} is the code of the longest time that this side takes to acknowledge. */
    public void accept(Offer offer, int ackDelay) {
        Checks.state(phase == Phase.REQ_RECEIVED, "no request waits to be accepted");
        CmMessage reply = addressed(terms.reply(offer, ackDelay)).set(CmField.REP_CA_GUID, agent.guid);
        enter(Phase.REP_SENT);
        insist(reply, this::giveUp);
    }

    /** Answers the REP with an RTU. */
    public void confirm() {
        Checks.state(phase == Phase.REP_RECEIVED, "no reply waits to be confirmed");
        send(addressed(CmMessage.of(CmType.RTU)));
        establish();
    }

    /** Ends with a REJ a connection that is not yet in use. */
    public void reject(int reason, byte[] privateData) {
        Checks.state(phase.compareTo(Phase.ESTABLISHED) <= 0, "there is nothing to reject");
        refuse(reason, Messages.fitting(privateData, CmType.REJ, 0), Ending.REJECTED_HERE);
    }

    /** Sends a DREQ, or the DREP for the peer's. In other phases it does nothing. */
    public void disconnect() {
        if (phase == Phase.ESTABLISHED) {
            enter(Phase.DREQ_SENT);
            CmMessage goodbye = Messages.addressed(
                            CmMessage.of(CmType.DREQ), agent.port.random().nextLong(), localId, remoteId)
                    .set(CmField.DREQ_REMOTE_QPN, terms.peer.qpNumber());
            insist(goodbye, waited -> end(Ending.DREQ_UNANSWERED));
        } else if (phase == Phase.DREQ_RECEIVED) {
            send(Messages.addressed(CmMessage.of(CmType.DREP), goodbyeTransaction, localId, remoteId));
            end(Ending.DISCONNECTED);
        }
    }

    /** Says goodbye in whichever way the phase asks for. */
    public void abandon() {
        if (phase.compareTo(Phase.ESTABLISHED) < 0) {
            reject((phase == Phase.REQ_SENT ? RejectReason.TIMEOUT : RejectReason.CONSUMER_DEFINED).code(), NO_DATA);
        }
        disconnect();
    }

    /** Handles the RTU, or the first packet on the queue pair, which proves as much. */
    public void onReadyToUse() {
        if (phase == Phase.REP_SENT) {
            establish();
        }
    }

    /** Handles a message that names this connection and comes from its peer's address. */
    void onMessage(CmMessage message) {
        boolean fromPeer = message.localId() == remoteId;
        switch (message.type()) {
            case REQ -> onRepeatedRequest();
            case MRA -> onMoreTime(message);
            case REJ -> {
                if (fromPeer || phase == Phase.REQ_SENT) {
                    onRejection(message);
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
                    end(Ending.DISCONNECTED);
                }
            }
            case LAP -> send(Messages.answerTo(message, CmType.APR).set(CmField.APR_STATUS, APR_UNSUPPORTED));
            case APR, SIDR_REQ, SIDR_REP -> {}
        }
    }

    /** Every change of phase ends the resending of the phase before. */
    void enter(Phase next) {
        phase = next;
        if (resender != null) {
            resender.stop();
        }
        observer.accept(next);
    }

    private void onRepeatedRequest() {
        if (phase == Phase.REQ_RECEIVED) {
            askForTime(Messages.ABOUT_REQ);
        } else if (isOver()) {
            send(
                    rejection != null && ending != Ending.REJECTED_BY_PEER
                            ? rejection
                            : Messages.rejectionOf(request, RejectReason.STALE_CONNECTION));
        }
    }

    private void askForTime(int about) {
        send(addressed(CmMessage.of(CmType.MRA))
                .set(CmField.MRA_ABOUT, about)
                .set(CmField.MRA_SERVICE_TIMEOUT, SERVICE_TIMEOUT));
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

    private void onRejection(CmMessage refusal) {
        if (phase == Phase.DREQ_SENT) {
            end(Ending.DISCONNECTED);
        } else if (phase.compareTo(Phase.ESTABLISHED) <= 0) {
            rejection = refusal;
            end(Ending.REJECTED_BY_PEER);
        }
    }

    private void onReply(CmMessage reply) {
        if (phase == Phase.REQ_SENT) {
            onFirstReply(reply);
        } else if (active && !wasEstablished && isOver()) {
            send(Messages.rejectionOf(reply, RejectReason.STALE_CONNECTION));
        } else if (phase == Phase.REP_RECEIVED && reply.localId() == remoteId) {
            askForTime(Messages.ABOUT_REP);
        } else if (active && phase == Phase.ESTABLISHED && reply.localId() == remoteId) {
            send(addressed(CmMessage.of(CmType.RTU)));
        }
    }

    private void onFirstReply(CmMessage reply) {
        remoteId = reply.localId();
        terms.adoptReply(reply);
        var qp = new CmAgent.RemoteQp(peer.getAddress(), reply.get(CmField.REP_CA_GUID), terms.peer.qpNumber());
        if (agent.evictStale(qp)) {
            phase = Phase.REP_RECEIVED;
            reject(RejectReason.STALE_CONNECTION.code(), NO_DATA);
        } else {
            agent.claim(qp, this);
            enter(Phase.REP_RECEIVED);
        }
    }

    /** A DREQ in place of the RTU means that the RTU was lost. Like Linux, we ignore one that names another QP. */
    private void onDisconnectRequest(CmMessage goodbye) {
        if (isOver() || goodbye.localId() != remoteId) {
            send(Messages.answerTo(goodbye, CmType.DREP));
        } else if (phase.compareTo(Phase.REP_SENT) >= 0 && goodbye.get(CmField.DREQ_REMOTE_QPN) == terms.localQp) {
            goodbyeTransaction = goodbye.transactionId();
            onReadyToUse();
            if (phase.compareTo(Phase.DREQ_RECEIVED) < 0) {
                enter(Phase.DREQ_RECEIVED);
            }
        }
    }

    private void establish() {
        wasEstablished = true;
        enter(Phase.ESTABLISHED);
    }

    private void giveUp(long waited) {
        waitedNanos = waited;
        refuse(RejectReason.TIMEOUT.code(), NO_DATA, Ending.UNANSWERED);
    }

    private void refuse(int reason, byte[] privateData, Ending how) {
        int about = phase == Phase.REQ_RECEIVED
                ? Messages.ABOUT_REQ
                : phase == Phase.REP_RECEIVED ? Messages.ABOUT_REP : Messages.ABOUT_OTHER;
        CmMessage refusal = addressed(CmMessage.of(CmType.REJ))
                .set(CmField.REJ_ABOUT, about)
                .set(CmField.REJ_REASON, reason)
                .privateData(privateData);
        if (reason == RejectReason.TIMEOUT.code()) {
            // We may not know the peer's ID yet, so Linux finds the connection by our GUID and ID.
            refusal.set(CmField.REJ_INFO_LENGTH, Long.BYTES)
                    .setBytes(
                            CmField.REJ_INFO,
                            ByteBuffer.allocate(Long.BYTES).putLong(agent.guid).array());
        }
        rejection = refusal;
        send(refusal);
        end(how);
    }

    private void end(Ending how) {
        ending = how;
        enter(Phase.TIME_WAIT);
        long packetsLinger = wasEstablished ? 2 * Resender.nanos(terms.agreed.timeout()) : 0;
        agent.retire(this, packetsLinger, responseNanos() * (request.get(CmField.REQ_MAX_CM_RETRIES) + 1));
    }

    private void insist(CmMessage message, LongConsumer onSilence) {
        int retries = request.getInt(CmField.REQ_MAX_CM_RETRIES);
        resender = new Resender(agent.port, peer.getAddress(), message, responseTimeout(), retries, onSilence);
    }

    private int responseTimeout() {
        return request.getInt(active ? CmField.REQ_REMOTE_CM_TIMEOUT : CmField.REQ_LOCAL_CM_TIMEOUT);
    }

    private CmMessage addressed(CmMessage message) {
        return Messages.addressed(message, request.transactionId(), localId, remoteId);
    }

    private void send(CmMessage message) {
        agent.send(peer.getAddress(), message);
    }
}
