package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Deliveries;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows the CM messages on QP 1: it opens the connections that they set up, and tells of refusals and retries. */
public final class CmExchanges {
    private static final int MOST_KEPT = 16_384;

    /**
     * A message that calls for an answer.
     *
     * @param link where its first frame was addressed
     * @param silentResends how often it was sent again since the last answer
     */
    public record Question(
            CmMessage message,
            Route route,
            LinkData link,
            Sighting first,
            Sighting latest,
            int silentResends,
            boolean answered) {}

    /** Hears what becomes of the exchanges, in turn with the packets of connections. */
    public interface Listener {
        void onQuestion(Question question);

        void onResent(Question question);

        /** A REJ, or a SIDR_REP with an error, that came along a route. */
        void onRefusal(Packet packet, CmMessage refusal, Route route, @Nullable Question question);

        /** A REP that fits a REQ, but comes from another address than that went to. */
        void onStrayAnswer(Packet packet);

        /**
         * Its sender took the question back, or else it is forgotten or the capture has ended.
         *
         * @param versions the RoCE versions that the two hosts send, if they differ
         */
        void onUnanswered(Question question, boolean withdrawn, boolean wayBackInCapture, List<String> versions);
    }

    private record Recent(long direction, Sighting sighting) {}

    private final Connections connections;
    private final Deliveries deliveries;
    private final Listener listener;
    private final Map<List<Object>, Question> questions = new LinkedHashMap<>();
    private final Set<List<Object>> connected = new HashSet<>();
    private final ArrayDeque<Recent> recent = new ArrayDeque<>();

    public CmExchanges(Connections connections, Deliveries deliveries, Listener listener) {
        this.deliveries = deliveries;
        this.connections = connections;
        this.listener = listener;
    }

    public void accept(Packet packet, CmMessage message) {
        if (isCopy(packet)) {
            return;
        }
        Route route = connections.routeOf(packet);
        switch (message.type()) {
            case REQ, SIDR_REQ, DREQ -> ask(packet, message, route);
            case REP -> {
                Question request = answer(route, CmType.REQ, message.remoteId());
                ask(packet, message, route);
                if (request != null && connected.add(key(route.back(), CmType.REQ, message.remoteId()))) {
                    connect(request, message, packet.frame());
                } else if (request == null
                        && questions.keySet().stream()
                                .limit(256)
                                .anyMatch(key -> isAnsweredFromElsewhere(key, packet, message))) {
                    deliveries.later(() -> listener.onStrayAnswer(packet));
                }
            }
            case RTU -> {
                answer(route, CmType.REP, message.remoteId());
                // Its sender got the REP, even if the capture lacks it.
                answer(route.back(), CmType.REQ, message.localId());
            }
            case DREP -> answer(route, CmType.DREQ, message.remoteId());
            case MRA -> answerRequestOrReply(route, message);
            case REJ -> reject(packet, message, route);
            case SIDR_REP -> {
                Question request = answer(route, CmType.SIDR_REQ, message.localId());
                if (message.getInt(CmField.SIDR_REP_STATUS) != 0) {
                    deliveries.later(() -> listener.onRefusal(packet, message, route, request));
                }
            }
            case LAP, APR -> {}
        }
    }

    public void close() {
        questions.values().forEach(this::forget);
    }

    /** Tells another listener of the questions since a time, as if the capture ended. */
    public void review(long since, Listener other) {
        for (Question question : questions.values()) {
            if (!question.answered() && question.latest().time() >= since) {
                tellUnanswered(other, question, false);
            }
        }
    }

    /** Each datagram has a PSN of its own, and a CM resends after far longer than a copy takes. */
    private boolean isCopy(Packet packet) {
        if (packet.isIcrcChecked()
                && recent.stream()
                        .anyMatch(earlier -> earlier.direction() == packet.directionHash()
                                && earlier.sighting().compare(packet, false) != Sighting.Likeness.OTHER)) {
            return true;
        }
        if (recent.size() == 16) {
            recent.remove();
        }
        recent.add(new Recent(packet.directionHash(), Sighting.of(packet)));
        return false;
    }

    private void ask(Packet packet, CmMessage message, Route route) {
        List<Object> key = key(route, message.type(), message.localId());
        Question earlier = questions.get(key);
        Sighting sighting = Sighting.of(packet);
        if (earlier == null || earlier.message().transactionId() != message.transactionId()) {
            Question question = new Question(message, route, packet.link(), sighting, sighting, 0, false);
            questions.put(key, question);
            connected.remove(key);
            deliveries.later(() -> listener.onQuestion(question));
            if (questions.size() > MOST_KEPT) {
                List<Object> oldest = questions.keySet().iterator().next();
                connected.remove(oldest);
                forget(Objects.requireNonNull(questions.remove(oldest)));
            }
        } else if (earlier.latest().compare(packet, false) == Sighting.Likeness.OTHER) {
            Question again = new Question(
                    message, route, earlier.link(), earlier.first(), sighting, earlier.silentResends() + 1, false);
            questions.put(key, again);
            deliveries.later(() -> listener.onResent(again));
        }
    }

    /** Linux sends a REJ after its own REQ when the program stops waiting. That refuses nothing. */
    private void reject(Packet packet, CmMessage message, Route route) {
        List<Object> key = key(route, CmType.REQ, message.localId());
        Question own = questions.get(key);
        if (own != null && !own.answered() && message.getInt(CmField.REJ_REASON) == RejectReason.TIMEOUT.code()) {
            questions.remove(key);
            connected.remove(key);
            tellUnanswered(listener, own, true);
        } else {
            Question refused = answerRequestOrReply(route, message);
            deliveries.later(() -> listener.onRefusal(packet, message, route, refused));
        }
    }

    private static boolean isAnsweredFromElsewhere(List<Object> key, Packet packet, CmMessage reply) {
        return key.get(1) == CmType.REQ
                && key.get(2).equals(reply.remoteId())
                && ((Route) key.get(0)).source().equals(packet.destination());
    }

    private void forget(Question question) {
        if (!question.answered()) {
            tellUnanswered(listener, question, false);
        }
    }

    private void tellUnanswered(Listener hearer, Question question, boolean withdrawn) {
        Route route = question.route();
        boolean wayBackInCapture = connections.isInCapture(route.back());
        List<String> versions =
                route.mixesVersions() ? List.of(route.version(), route.back().version()) : List.of();
        deliveries.later(() -> hearer.onUnanswered(question, withdrawn, wayBackInCapture, versions));
    }

    private @Nullable Question answerRequestOrReply(Route route, CmMessage message) {
        Question request = answer(route, CmType.REQ, message.remoteId());
        return request != null ? request : answer(route, CmType.REP, message.remoteId());
    }

    private @Nullable Question answer(Route route, CmType type, int id) {
        return questions.computeIfPresent(
                key(route.back(), type, id),
                (key, asked) -> new Question(
                        asked.message(), asked.route(), asked.link(), asked.first(), asked.latest(), 0, true));
    }

    private static List<Object> key(Route route, CmType type, int id) {
        return List.of(route, type, id);
    }

    private void connect(Question question, CmMessage rep, long replyFrame) {
        CmMessage req = question.message();
        int activeQp = req.getInt(CmField.REQ_QPN);
        int passiveQp = rep.getInt(CmField.REP_QPN);
        Route toPassive = question.route();
        if (Math.min(activeQp, passiveQp) <= PacketView.MANAGEMENT_QP
                || (toPassive == toPassive.back() && activeQp == passiveQp)) {
            return;
        }
        Transport transport = switch (req.getInt(CmField.REQ_TRANSPORT)) {
            case 0 -> Transport.RC;
            case 1 -> Transport.UC;
            case 2 -> Transport.RD;
            default -> Transport.XRC;
        };
        int mtu = Mtu.ofCode(req.getInt(CmField.REQ_MTU));
        int activePsn = rep.getInt(CmField.REP_STARTING_PSN);
        int passivePsn = req.getInt(CmField.REQ_STARTING_PSN);
        // Linux's cm_rep_handler takes its responder resources from the REP, even above what the REQ offered.
        int passiveDepth =
                Math.max(req.getInt(CmField.REQ_RESPONDER_RESOURCES), rep.getInt(CmField.REP_INITIATOR_DEPTH));
        long requestFrame = question.first().frame();
        connections.connect(
                toPassive,
                passiveQp,
                new Agreement(
                        req,
                        rep,
                        requestFrame,
                        replyFrame,
                        true,
                        transport,
                        mtu,
                        activePsn,
                        passivePsn,
                        rep.getInt(CmField.REP_RESPONDER_RESOURCES)),
                activeQp,
                new Agreement(
                        req,
                        rep,
                        requestFrame,
                        replyFrame,
                        false,
                        transport,
                        mtu,
                        passivePsn,
                        activePsn,
                        passiveDepth));
    }
}
