package io.roce4j.run.internal.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.internal.cm.CmAgent;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.Lookup;
import io.roce4j.transport.internal.cm.LookupRequest;
import io.roce4j.transport.internal.cm.Offer;
import io.roce4j.transport.internal.os.Libc;
import org.jspecify.annotations.Nullable;

/** Between an id and the connection manager: the program's calls go one way, and RDMA-CM's events the other. */
sealed interface Conversation {
    /** Accepts a request with {@code offer}, or with none the reply to ours. */
    default void accept(@Nullable Offer offer) {
        throw new Errno(Libc.EINVAL, "no request waits to be accepted");
    }

    default void reject(int reason, byte[] privateData) {
        throw new Errno(Libc.EINVAL, "there is nothing to reject");
    }

    /** Says goodbye as the present phase asks, since the id is gone. */
    void abandon();

    /** A connection, on either side. */
    record Connection(CmId id, Exchange exchange) implements Conversation {
        Connection observed() {
            exchange.observe(this::onPhase);
            return this;
        }

        @Override
        public void accept(@Nullable Offer offer) {
            if (offer != null) {
                exchange.accept(offer, CmAgent.ACK_DELAY);
            } else if (exchange.phase() != Exchange.Phase.DREQ_RECEIVED) {
                // Else the peer was quick to disconnect, which the program is about to hear.
                exchange.confirm();
            }
        }

        @Override
        public void reject(int reason, byte[] privateData) {
            Errno.require(!exchange.wasEstablished(), "there is nothing to reject");
            exchange.reject(reason, privateData);
        }

        @Override
        public void abandon() {
            exchange.observe(phase -> {});
            exchange.abandon();
        }

        private void onPhase(Exchange.Phase phase) {
            switch (phase) {
                case REP_RECEIVED -> raise(CmEvent.Type.CONNECT_RESPONSE, 0, exchange.peerOffer());
                case ESTABLISHED -> {
                    // For the side that connects, librdmacm makes this event itself.
                    if (!exchange.isActive()) {
                        id.raise(CmEvent.Type.ESTABLISHED);
                    }
                }
                case DREQ_RECEIVED -> id.raiseDisconnected(0);
                case TIME_WAIT -> onEnd();
                case IDLE -> {
                    if (exchange.wasEstablished()) {
                        id.raise(CmEvent.Type.TIMEWAIT_EXIT);
                    }
                }
                case REQ_SENT, REQ_RECEIVED, REP_SENT, DREQ_SENT -> {}
            }
        }

        private void onEnd() {
            switch (exchange.ending()) {
                case DISCONNECTED -> id.raiseDisconnected(0);
                case DREQ_UNANSWERED -> id.raiseDisconnected(-Libc.ETIMEDOUT);
                case UNANSWERED -> id.raiseUnreachable();
                case REJECTED_BY_PEER ->
                    raise(
                            CmEvent.Type.REJECTED,
                            exchange.rejection().getInt(CmField.REJ_REASON),
                            Offer.of(exchange.rejection().privateData()));
                case REJECTED_HERE -> {
                    if (exchange.rejection().get(CmField.REJ_REASON) == RejectReason.STALE_CONNECTION.code()) {
                        id.raise(CmEvent.Type.CONNECT_ERROR, -Libc.EINVAL, out -> {});
                    }
                }
                case NONE -> {}
            }
        }

        private void raise(CmEvent.Type type, int status, Offer offer) {
            id.raise(type, status, out -> Parameters.writeOffer(out, offer));
        }
    }

    /** Our question for the UD queue pair behind a port. */
    record Asking(Lookup lookup) implements Conversation {
        static void onEnd(CmId id, Lookup lookup) {
            CmMessage answer = lookup.answer();
            if (answer == null) {
                id.raiseUnreachable();
                return;
            }
            int status = answer.getInt(CmField.SIDR_REP_STATUS);
            Offer offer = Offer.ofDatagrams(
                    answer.getInt(CmField.SIDR_REP_QPN), answer.getInt(CmField.SIDR_REP_QKEY), answer.privateData());
            id.raise(
                    status == SidrStatus.OK.code() ? CmEvent.Type.ESTABLISHED : CmEvent.Type.UNREACHABLE,
                    status,
                    out -> Parameters.writeDatagramOffer(
                            out, offer, id.destination().getAddress(), id.trafficClass));
        }

        @Override
        public void abandon() {
            lookup.abandon();
        }
    }

    /** A peer's such question. */
    record Asked(LookupRequest request) implements Conversation {
        @Override
        public void accept(@Nullable Offer offer) {
            Offer ours = offer != null ? offer : Offer.of(new byte[0]);
            request.accept(Offer.ofDatagrams(
                    ours.qpNumber(),
                    ours.qkey() != 0 ? ours.qkey() : ConnectionManager.DATAGRAM_QKEY,
                    ours.privateData()));
        }

        @Override
        public void reject(int reason, byte[] privateData) {
            request.reject(privateData);
        }

        @Override
        public void abandon() {
            if (!request.isAnswered()) {
                request.reject(new byte[0]);
            }
        }
    }
}
