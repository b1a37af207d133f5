package io.roce4j.transport.cm;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.codec.cm.SidrStatus;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Both sides of SIDR. Answering keeps no state, so a repeated request needs no care. Used under the device's lock. */
final class DatagramServices {
    private final Switchboard board;
    private final Map<ServiceId, CmMessage> answers = new HashMap<>();
    private final Map<Integer, Lookup> lookups = new HashMap<>();

    /** One question to a peer, until it has an answer or a failure. */
    final class Lookup {
        @Nullable
        CmMessage answer;

        @Nullable
        ConnectionException failure;

        private final InetSocketAddress peer;
        private final int id;
        private final Resender resender;

        private Lookup(InetSocketAddress peer, CmMessage request, ConnectOptions options) {
            this.peer = peer;
            this.id = request.localId();
            this.resender = new Resender(
                    board.port, peer.getAddress(), request, options.cmTimeout(), options.cmRetries(), waited -> {
                        lookups.remove(request.localId());
                        failure = ConnectionException.unanswered(peer, waited);
                    });
        }

        boolean isOver() {
            return answer != null || failure != null;
        }

        void abandon() {
            if (!isOver()) {
                finish();
                failure = ConnectionException.aborted(peer, "the lookup was abandoned");
            }
        }

        private void finish() {
            resender.stop();
            lookups.remove(id);
        }
    }

    DatagramServices(Switchboard board) {
        this.board = board;
    }

    Resource publish(int port, QueuePair qp, byte[] privateData) {
        board.requireOwn(qp, QpType.UD);
        ServiceId service = ServiceId.of(ServiceId.DATAGRAM, port);
        CmMessage answer = CmMessage.of(CmType.SIDR_REP)
                .set(CmField.SIDR_REP_QPN, qp.number())
                .set(CmField.SIDR_REP_QKEY, qp.query().qkey())
                .privateData(Messages.fitting(privateData, CmType.SIDR_REP, 0));
        if (answers.putIfAbsent(service, answer) != null) {
            throw new VerbsException(VerbsException.Reason.BUSY, "datagram port " + port + " is already published");
        }
        return () -> board.run(() -> answers.remove(service, answer));
    }

    Lookup lookUp(InetSocketAddress peer, ConnectOptions options) {
        board.requireOpen();
        CmMessage request = board.addressRequest(CmMessage.of(CmType.SIDR_REQ), peer, options)
                .set(CmField.SIDR_REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                .set(
                        CmField.SIDR_REQ_SERVICE_ID,
                        ServiceId.of(ServiceId.DATAGRAM, peer.getPort()).value());
        do {
            request.set(CmField.SIDR_REQ_REQUEST_ID, board.newId());
        } while (lookups.containsKey(request.localId()));
        Lookup lookup = new Lookup(peer, request, options);
        lookups.put(lookup.id, lookup);
        return lookup;
    }

    void onMessage(InetAddress source, CmMessage message) {
        if (message.type() == CmType.SIDR_REQ) {
            answer(source, message);
            return;
        }
        Lookup lookup = lookups.get(message.localId());
        if (lookup != null && lookup.peer.getAddress().equals(source)) {
            lookup.finish();
            if (message.get(CmField.SIDR_REP_STATUS) == SidrStatus.OK.code()) {
                lookup.answer = message;
            } else {
                lookup.failure = ConnectionException.unresolved(lookup.peer, message);
            }
        }
    }

    void close() {
        answers.clear();
        List.copyOf(lookups.values()).forEach(Lookup::abandon);
    }

    private void answer(InetAddress source, CmMessage request) {
        long service = request.get(CmField.SIDR_REQ_SERVICE_ID);
        CmMessage answer = answers.get(new ServiceId(service));
        if (answer == null || board.headerForUs(request).isEmpty()) {
            answer = CmMessage.of(CmType.SIDR_REP).set(CmField.SIDR_REP_STATUS, SidrStatus.UNSUPPORTED.code());
        }
        board.send(
                source,
                answer.set(CmField.MAD_TRANSACTION_ID, request.transactionId())
                        .set(CmField.SIDR_REP_REQUEST_ID, request.localId())
                        .set(CmField.SIDR_REP_SERVICE_ID, service));
    }
}
