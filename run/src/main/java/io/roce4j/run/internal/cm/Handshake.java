package io.roce4j.run.internal.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One connection, on either side. Unlike the transport's own connection manager it never touches a queue pair, and so
 * waits for the program at two points: before the REP, and before the RTU.
 */
final class Handshake extends Conversation {
    // What an MRA or a REJ is about.
    private static final int ABOUT_REQ = 0;
    private static final int ABOUT_REP = 1;
    private static final int ABOUT_OTHER = 2;

    /** 69 s: the time that we ask for the program, and the most that we grant a peer's. */
    private static final int SERVICE_TIMEOUT = 24;

    private static final byte[] NO_DATA = {};

    private enum Phase {
        REQ_SENT,
        REQ_RECEIVED,
        REP_SENT,
        REP_RECEIVED,
        ESTABLISHED,
        DREQ_SENT,
        DISCONNECTED,
        REFUSED
    }

    final Terms terms;
    private Phase phase;
    private int remoteId;
    private Offer peerOffer = Offer.of(NO_DATA);
    private @Nullable CmMessage rejection;
    private boolean extended;

    Handshake(CmId id, CmMessage request, boolean active) {
        super(id, request, active);
        terms = new Terms(id);
        phase = active ? Phase.REQ_SENT : Phase.REQ_RECEIVED;
        if (!active) {
            remoteId = request.localId();
            peerOffer = terms.adoptRequest(request);
        }
    }

    static Handshake connect(CmId id, Offer offer) {
        CmMessage request = requestOf(CmType.REQ, CmField.REQ_SERVICE_ID, id, offer);
        Handshake handshake = new Handshake(id, request, true);
        handshake
                .terms
                .fillRequest(request, offer)
                .set(CmField.REQ_LOCAL_ID, handshake.localId)
                .set(CmField.REQ_CA_GUID, id.device.guid)
                .set(CmField.REQ_REMOTE_CM_TIMEOUT, RESPONSE_TIMEOUT)
                .set(CmField.REQ_LOCAL_CM_TIMEOUT, RESPONSE_TIMEOUT)
                .set(CmField.REQ_MAX_CM_RETRIES, RETRIES);
        handshake.insist(request, RETRIES, handshake::giveUp);
        return handshake;
    }

    static CmMessage answerTo(CmMessage question, CmType type) {
        return addressed(CmMessage.of(type), question.transactionId(), question.remoteId(), question.localId());
    }

    /** Refuses a REQ or a REP for which nothing is kept. */
    static CmMessage rejectionOf(CmMessage message, RejectReason reason) {
        return answerTo(message, CmType.REJ)
                .set(CmField.REJ_REASON, reason.code())
                .set(CmField.REJ_ABOUT, message.type() == CmType.REQ ? ABOUT_REQ : ABOUT_REP);
    }

    @Override
    void describeRequest(Response out) {
        peerOffer.write(out);
    }

    @Override
    void accept(@Nullable Offer offer) {
        if (offer == null) {
            // The peer may have been quick to disconnect, which the program is about to hear.
            Errno.require(phase == Phase.REP_RECEIVED || phase == Phase.DISCONNECTED, "no reply waits to be confirmed");
            if (phase == Phase.REP_RECEIVED) {
                enter(Phase.ESTABLISHED);
                send(CmMessage.of(CmType.RTU));
            }
            return;
        }
        Errno.require(phase == Phase.REQ_RECEIVED, "no request waits to be accepted");
        CmMessage reply = terms.reply(offer).set(CmField.REP_CA_GUID, device.guid);
        enter(Phase.REP_SENT);
        insist(addressed(reply, request.transactionId(), localId, remoteId), RETRIES, this::giveUp);
    }

    @Override
    void reject(int reason, byte[] privateData) {
        Errno.require(phase.compareTo(Phase.ESTABLISHED) < 0, "there is nothing to reject");
        int about = phase == Phase.REQ_RECEIVED ? ABOUT_REQ : phase == Phase.REP_RECEIVED ? ABOUT_REP : ABOUT_OTHER;
        CmMessage refusal = CmMessage.of(CmType.REJ)
                .privateData(privateData)
                .set(CmField.REJ_REASON, reason)
                .set(CmField.REJ_ABOUT, about);
        if (reason == RejectReason.TIMEOUT.code()) {
            // We may not know the peer's ID yet, so Linux finds the connection by our GUID and ID.
            refusal.setBytes(
                            CmField.REJ_INFO,
                            ByteBuffer.allocate(Long.BYTES).putLong(device.guid).array())
                    .set(CmField.REJ_INFO_LENGTH, Long.BYTES);
        }
        rejection = refusal;
        enter(Phase.REFUSED);
        send(refusal);
    }

    @Override
    void disconnect() {
        if (phase == Phase.ESTABLISHED) {
            enter(Phase.DREQ_SENT);
            CmMessage goodbye = CmMessage.of(CmType.DREQ).set(CmField.DREQ_REMOTE_QPN, terms.remoteQp);
            insist(
                    addressed(goodbye, device.random.nextLong(), localId, remoteId),
                    RETRIES,
                    () -> end(-Errno.ETIMEDOUT));
        }
    }

    @Override
    void abandon() {
        if (phase.compareTo(Phase.ESTABLISHED) < 0) {
            reject((phase == Phase.REQ_SENT ? RejectReason.TIMEOUT : RejectReason.CONSUMER_DEFINED).code(), NO_DATA);
        }
        disconnect();
    }

    /** Takes the RTU, or the program's word that a packet has come, which proves as much. */
    void onReadyToUse() {
        if (phase == Phase.REP_SENT) {
            enter(Phase.ESTABLISHED);
            id.raise(CmEvent.Type.ESTABLISHED);
        }
    }

    @Override
    void onMessage(CmMessage message) {
        if (phase != Phase.REQ_SENT && message.localId() != remoteId) {
            return;
        }
        switch (message.type()) {
            case REQ -> onRepeated(Phase.REQ_RECEIVED, ABOUT_REQ);
            case REP -> onReply(message);
            case RTU -> onReadyToUse();
            case MRA -> onMoreTime(message);
            case REJ -> onRejection(message);
            case DREQ -> onDisconnectRequest(message);
            case DREP -> {
                if (phase == Phase.DREQ_SENT) {
                    end(0);
                }
            }
            case LAP, APR, SIDR_REQ, SIDR_REP -> {}
        }
    }

    private void onReply(CmMessage reply) {
        if (phase == Phase.REQ_SENT) {
            remoteId = reply.localId();
            enter(Phase.REP_RECEIVED);
            id.raise(CmEvent.Type.CONNECT_RESPONSE, 0, terms.adoptReply(reply)::write);
        } else if (active && phase == Phase.ESTABLISHED) {
            send(CmMessage.of(CmType.RTU));
        } else {
            onRepeated(Phase.REP_RECEIVED, ABOUT_REP);
        }
    }

    private void onRepeated(Phase waitingForProgram, int about) {
        if (phase == waitingForProgram) {
            send(CmMessage.of(CmType.MRA)
                    .set(CmField.MRA_ABOUT, about)
                    .set(CmField.MRA_SERVICE_TIMEOUT, SERVICE_TIMEOUT));
        } else if (rejection != null) {
            send(rejection);
        }
    }

    /** Only the first MRA counts, or a peer could keep us waiting for ever. */
    private void onMoreTime(CmMessage mra) {
        if (!extended && (phase == Phase.REQ_SENT || phase == Phase.REP_SENT)) {
            extended = true;
            startTimer(
                    Math.max(RESPONSE_TIMEOUT, Math.min(mra.getInt(CmField.MRA_SERVICE_TIMEOUT), SERVICE_TIMEOUT)),
                    this::giveUp);
        }
    }

    private void onRejection(CmMessage refusal) {
        if (phase == Phase.DREQ_SENT) {
            end(0);
        } else if (phase.compareTo(Phase.ESTABLISHED) <= 0) {
            enter(Phase.REFUSED);
            id.raise(CmEvent.Type.REJECTED, refusal.getInt(CmField.REJ_REASON), Offer.of(refusal.privateData())::write);
        }
    }

    /** A DREQ in place of the RTU means that the RTU was lost. */
    private void onDisconnectRequest(CmMessage goodbye) {
        if (phase.compareTo(Phase.REP_SENT) >= 0 && goodbye.get(CmField.DREQ_REMOTE_QPN) == terms.localQp) {
            onReadyToUse();
            device.send(peer, answerTo(goodbye, CmType.DREP));
            if (phase.compareTo(Phase.DISCONNECTED) < 0) {
                end(0);
            }
        }
    }

    private void giveUp() {
        reject(RejectReason.TIMEOUT.code(), NO_DATA);
        raiseUnreachable();
    }

    /** Time-wait lasts until the connection's last packets have died. */
    private void end(int status) {
        enter(Phase.DISCONNECTED);
        id.raise(CmEvent.Type.DISCONNECTED, status, out -> {});
        startTimer(Math.max(terms.ackTimeout(), RESPONSE_TIMEOUT), () -> id.raise(CmEvent.Type.TIMEWAIT_EXIT));
    }

    private void enter(Phase next) {
        phase = next;
        stopTimer();
    }

    private void send(CmMessage message) {
        device.send(peer, addressed(message, request.transactionId(), localId, remoteId));
    }

    /** The two communication IDs are the first fields of every message that has them. */
    private static CmMessage addressed(CmMessage message, long transaction, int sender, int receiver) {
        List<CmField> fields = message.type().fields();
        return message.set(fields.get(0), sender)
                .set(fields.get(1), receiver)
                .set(CmField.MAD_TRANSACTION_ID, transaction);
    }
}
