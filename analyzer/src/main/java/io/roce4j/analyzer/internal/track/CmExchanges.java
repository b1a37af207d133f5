package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.codec.cm.SidrStatus;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Follows the CM messages on QP 1: it opens the connections that they set up, and reports refusals and retries. */
final class CmExchanges {
    private static final int MOST_KEPT = 16_384;
    private static final Map<Integer, String> SERVICES = Map.of(
            4420,
            "NVMe-oF",
            20049,
            "NFS",
            3260,
            "iSER",
            445,
            "SMB Direct",
            5445,
            "SMB Direct",
            7174,
            "rping",
            18515,
            "perftest",
            987,
            "Lustre");

    /** A message that calls for an answer. */
    private static final class Asked {
        final CmMessage message;
        final Route route;
        final long frame;
        final Sighting latest = new Sighting();
        int silentResends;
        boolean answered;
        boolean connected;

        Asked(CmMessage message, Route route, Sighting packet) {
            this.message = message;
            this.route = route;
            this.frame = packet.frame;
            latest.copySighting(packet);
        }
    }

    private final Connections connections;
    private final Findings findings;
    private final Map<List<Object>, Asked> asked = new LinkedHashMap<>();

    CmExchanges(Connections connections, Findings findings) {
        this.connections = connections;
        this.findings = findings;
    }

    void accept(Packet packet, CmMessage message, Flow flow) {
        Route route = flow.route;
        switch (message.type()) {
            case REQ -> {
                if (Mtu.ofCode(message.getInt(CmField.REQ_MTU)) == 0) {
                    findings.general()
                            .raise(
                                    Rule.CM_MALFORMED,
                                    packet.frame,
                                    "The REQ has the reserved MTU code %d.",
                                    message.getInt(CmField.REQ_MTU));
                }
                ask(packet, message, flow);
            }
            case SIDR_REQ, DREQ -> ask(packet, message, flow);
            case REP -> {
                Asked request = answer(route, CmType.REQ, message.remoteId());
                ask(packet, message, flow);
                if (request != null && !request.connected) {
                    request.connected = true;
                    connect(request, message, packet.frame);
                }
            }
            case RTU -> answer(route, CmType.REP, message.remoteId());
            case DREP -> answer(route, CmType.DREQ, message.remoteId());
            case MRA -> answerRequestOrReply(route, message);
            case REJ ->
                reject(
                        packet,
                        route,
                        answerRequestOrReply(route, message),
                        RejectReason.describe(message.getInt(CmField.REJ_REASON)),
                        message.getInt(CmField.REJ_REASON));
            case SIDR_REP -> {
                Asked request = answer(route, CmType.SIDR_REQ, message.localId());
                int status = message.getInt(CmField.SIDR_REP_STATUS);
                if (status != 0) {
                    reject(packet, route, request, SidrStatus.describe(status), status);
                }
            }
            case LAP, APR -> {}
        }
    }

    private void ask(Packet packet, CmMessage message, Flow flow) {
        List<Object> key = List.of(flow.route, message.type(), message.localId());
        Asked earlier = asked.get(key);
        if (earlier == null || earlier.message.transactionId() != message.transactionId()) {
            asked.put(key, new Asked(message, flow.route, packet));
            if (asked.size() > MOST_KEPT) {
                Iterator<Asked> oldestFirst = asked.values().iterator();
                reportSilence(oldestFirst.next());
                oldestFirst.remove();
            }
        } else if (flow.recent.compare(earlier.latest, packet) == RecentPackets.Likeness.OTHER) {
            earlier.latest.copySighting(packet);
            earlier.silentResends++;
            earlier.answered = false;
            findings.general()
                    .raise(
                            Rule.CM_RETRY,
                            packet.frame,
                            "%s sends its %s to %s again.",
                            flow.route.sourceText,
                            message.type(),
                            flow.route.destinationText)
                    .evidence(earlier.frame);
        }
    }

    private @Nullable Asked answerRequestOrReply(Route route, CmMessage message) {
        Asked request = answer(route, CmType.REQ, message.remoteId());
        return request != null ? request : answer(route, CmType.REP, message.remoteId());
    }

    private @Nullable Asked answer(Route route, CmType type, int id) {
        Asked question = asked.get(List.of(route.back, type, id));
        if (question != null) {
            question.answered = true;
            question.silentResends = 0;
        }
        return question;
    }

    private void reject(Packet packet, Route route, @Nullable Asked question, String reason, int code) {
        String service = question == null ? null : serviceOf(question.message);
        // Each refusal is its own connection attempt, so those for different services are not merged.
        findings.sheetFor(List.of(route.sourceText, route.destinationText, String.valueOf(service), code))
                .raise(
                        Rule.CM_REJECT,
                        packet.frame,
                        "%s refused %s%s: %s.",
                        route.sourceText,
                        route.destinationText,
                        service == null ? "" : " a connection to " + service,
                        reason)
                .evidence(question == null ? 0 : question.frame)
                .detail("reason", code);
    }

    private void connect(Asked request, CmMessage reply, long replyFrame) {
        CmMessage req = request.message;
        int activeQp = req.getInt(CmField.REQ_QPN);
        int passiveQp = reply.getInt(CmField.REP_QPN);
        Route toPassive = request.route;
        if (activeQp <= PacketView.MANAGEMENT_QP
                || passiveQp <= PacketView.MANAGEMENT_QP
                || (toPassive == toPassive.back && activeQp == passiveQp)) {
            return;
        }
        closeEarlierLife(toPassive, passiveQp);
        closeEarlierLife(toPassive.back, activeQp);
        Transport transport = switch (req.getInt(CmField.REQ_TRANSPORT)) {
            case 0 -> Transport.RC;
            case 1 -> Transport.UC;
            case 2 -> Transport.RD;
            default -> Transport.XRC;
        };
        Flow active = connections.openWithoutUserPairing(toPassive, passiveQp, 0, transport);
        Flow passive = connections.openWithoutUserPairing(toPassive.back, activeQp, 0, transport);
        connections.pair(active, passive, TrackedConnection.Basis.CM);
        active.requests.agreedPsn = reply.getInt(CmField.REP_STARTING_PSN);
        active.requests.agreedDepth = reply.getInt(CmField.REP_RESPONDER_RESOURCES);
        passive.requests.agreedPsn = req.getInt(CmField.REQ_STARTING_PSN);
        passive.requests.agreedDepth = req.getInt(CmField.REQ_RESPONDER_RESOURCES);
        TrackedConnection connection = active.connection;
        connection.agreedMtu = Mtu.ofCode(req.getInt(CmField.REQ_MTU));
        connection.agreedRetries = req.getInt(CmField.REQ_RETRY_COUNT);
        connection.requestFrame = request.frame;
        connection.replyFrame = replyFrame;
        connection.service = serviceOf(req);
    }

    private void closeEarlierLife(Route route, int qp) {
        Flow flow = connections.table.find(route, qp);
        if (flow != null) {
            connections.close(flow);
        }
    }

    private static @Nullable String serviceOf(CmMessage message) {
        ServiceId id = message.serviceId().orElse(null);
        if (id == null || !id.isRdmaCm()) {
            return id == null ? null : "service " + Words.address(id.value());
        }
        String name = SERVICES.get(id.port());
        return name == null ? "port " + id.port() : name + " (port " + id.port() + ")";
    }

    void close() {
        asked.values().forEach(this::reportSilence);
    }

    private void reportSilence(Asked question) {
        Route route = question.route;
        if (question.answered
                || question.silentResends < Silence.RESENDS
                || !route.back.isInCapture()
                || question.message.type() == CmType.DREQ) {
            return;
        }
        Draft finding = findings.general()
                .raise(
                        Rule.CM_UNANSWERED,
                        question.frame,
                        "%s never answered the %s of %s, resent %d times.",
                        route.destinationText,
                        question.message.type(),
                        route.sourceText,
                        question.silentResends)
                .evidence(question.latest.frame);
        if (route.mixesVersions()) {
            finding.cause(
                    Cause.ROCE_VERSION_MISMATCH,
                    "One host sends " + route.version() + ", and the other " + route.back.version() + ".");
        }
    }
}
