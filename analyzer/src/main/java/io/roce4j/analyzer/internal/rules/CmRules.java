package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.pairing.CmExchanges;
import io.roce4j.analyzer.internal.pairing.Route;
import io.roce4j.analyzer.internal.upper.Layers;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.codec.cm.SidrStatus;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reports the CM exchanges that were refused, repeated or never answered. */
public final class CmRules implements CmExchanges.Listener {
    private static final int RESENDS = 3;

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

    private final Settings settings;
    private final Subjects subjects;
    private final Surroundings surroundings;
    private final Layers layers;

    private long unheard;

    public CmRules(Settings settings, Subjects subjects, Surroundings surroundings, Layers layers) {
        this.settings = settings;
        this.subjects = subjects;
        this.surroundings = surroundings;
        this.layers = layers;
    }

    /** Such as "NVMe-oF (port 4420)". */
    static @Nullable String serviceOf(CmMessage message) {
        ServiceId id = message.serviceId().orElse(null);
        if (id == null || !id.isRdmaCm()) {
            return id == null ? null : "service " + Words.address(id.value());
        }
        String name = SERVICES.get(id.port());
        return name == null ? "port " + id.port() : name + " (port " + id.port() + ")";
    }

    /** How many requests for a connection got no answer, where the capture cannot tell that they failed. */
    public long unheard() {
        return unheard;
    }

    /** An exchange belongs to the QP that its question names. */
    private boolean isInScope(Route route, CmExchanges.@Nullable Question question) {
        Integer qp = question == null
                ? null
                : switch (question.message().type()) {
                    case REQ -> question.message().getInt(CmField.REQ_QPN);
                    case REP -> question.message().getInt(CmField.REP_QPN);
                    case DREQ -> question.message().getInt(CmField.DREQ_REMOTE_QPN);
                    default -> null;
                };
        return settings.scope.has(route.source(), route.destination(), qp, null);
    }

    @Override
    public void onQuestion(CmExchanges.Question question) {
        CmMessage message = question.message();
        Route route = question.route();
        surroundings.noteCmSender(route.source(), route.destination(), question.link(), question.first());
        if (message.type() == CmType.DREQ) {
            surroundings.noteDisconnect(
                    route.source(), route.destination(), message.getInt(CmField.DREQ_REMOTE_QPN), question.first());
        }
        if (message.type() == CmType.REQ && Mtu.ofCode(message.getInt(CmField.REQ_MTU)) == 0) {
            subjects.capture()
                    .raise(
                            Rule.CM_MALFORMED,
                            question.first().frame(),
                            "The REQ has the reserved MTU code %d.",
                            message.getInt(CmField.REQ_MTU));
        }
    }

    @Override
    public void onResent(CmExchanges.Question question) {
        Route route = question.route();
        if (!isInScope(route, question)) {
            return;
        }
        subjects.capture()
                .raise(
                        Rule.CM_RETRY,
                        question.latest().frame(),
                        "%s sends its %s to %s again.",
                        route.source(),
                        question.message().type(),
                        route.destination())
                .evidence(question.first().frame());
    }

    @Override
    public void onRefusal(Packet packet, CmMessage refusal, Route route, CmExchanges.@Nullable Question question) {
        if (!isInScope(route, question)) {
            return;
        }
        boolean connected = refusal.type() == CmType.REJ;
        int code = refusal.getInt(connected ? CmField.REJ_REASON : CmField.SIDR_REP_STATUS);
        String service = question == null ? null : serviceOf(question.message());
        String reason = question != null
                        && question.message().type() == CmType.REQ
                        && code == RejectReason.CONSUMER_DEFINED.code()
                ? layers.explainReject(question.message(), question.first().frame(), refusal, packet.frame())
                : "";
        // Each refusal is its own connection attempt, so those for different services are not merged.
        subjects.of(List.of(route.source(), route.destination(), String.valueOf(service), code, reason))
                .raise(
                        Rule.CM_REJECT,
                        packet.frame(),
                        "%s refused %s%s: %s.",
                        route.source(),
                        route.destination(),
                        service == null ? "" : " a connection to " + service,
                        connected ? RejectReason.describe(code) : SidrStatus.describe(code))
                .evidence(question == null ? 0 : question.first().frame())
                .append(reason)
                .detail("reason", code);
    }

    @Override
    public void onStrayAnswer(Packet packet) {
        surroundings.noteStray(packet.source(), packet.destination(), packet);
    }

    @Override
    public void onUnanswered(
            CmExchanges.Question question, boolean withdrawn, boolean wayBackInCapture, List<String> versions) {
        Route route = question.route();
        if (!isInScope(route, question)
                || !settings.window.meets(
                        question.first().frame(), question.latest().frame())) {
            return;
        }
        CmType type = question.message().type();
        Path path = new Path(surroundings, route.source(), route.destination(), question.link());
        long frame = question.first().frame();
        Clue clue = path.icmpClue(frame);
        Clue stray = path.strayAnswer(frame);
        boolean wouldShow = wayBackInCapture || path.isPeerInCapture() || stray != null;
        boolean gaveUp = type == CmType.REQ
                && question.silentResends() == question.message().getInt(CmField.REQ_MAX_CM_RETRIES);
        boolean failed = withdrawn || clue != null || (question.silentResends() >= RESENDS && (wouldShow || gaveUp));
        if (type == CmType.DREQ || !failed) {
            unheard += type == CmType.REQ || type == CmType.SIDR_REQ ? 1 : 0;
            return;
        }
        Draft finding = subjects.of(List.of(route.source(), route.destination()))
                .raise(
                        Rule.CM_UNANSWERED,
                        frame,
                        "%s never answered the %s of %s%s.",
                        route.destination(),
                        type,
                        route.source(),
                        question.silentResends() == 0
                                ? ""
                                : ", resent " + Words.count(question.silentResends(), "time"))
                .at(question.first().time())
                .evidence(question.latest().frame());
        if (withdrawn) {
            finding.append("The sender gave up waiting.");
        }
        Clue mixed = versions.isEmpty()
                ? null
                : new Clue(
                        Cause.ROCE_VERSION_MISMATCH,
                        0,
                        "One host sends " + versions.get(0) + ", and the other " + versions.get(1) + ".");
        Stream.of(clue, stray, path.packetClue(question.latest()), mixed, path.linkClue(), path.lastResort())
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(found -> found.addTo(finding));
    }
}
