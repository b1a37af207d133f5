package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each CM message to the connection that it sets up or ends. */
final class Handshakes {
    private record End(String address, int number) {}

    /** One thing that the two sides stated. */
    record Term(String name, String request, String reply) {}

    private final Map<End, List<ConnectionTrace>> byQp = new HashMap<>();
    private final Map<End, ConnectionTrace> byCommunicationId = new HashMap<>();

    void follow(ConnectionTrace trace) {
        for (Connection.Side side :
                List.of(trace.connection().a(), trace.connection().b())) {
            if (side.qp() != null) {
                byQp.computeIfAbsent(new End(side.address(), side.qp()), unused -> new ArrayList<>())
                        .add(trace);
            }
        }
    }

    static Optional<CmMessage> messageIn(PacketView packet) {
        int captured = packet.offset() + packet.length() - packet.payloadOffset();
        return packet.destinationQp() == PacketView.MANAGEMENT_QP && captured >= CmMessage.LENGTH
                ? CmMessage.read(packet.buffer(), packet.payloadOffset(), CmMessage.LENGTH)
                : Optional.empty();
    }

    @Nullable
    ConnectionTrace ownerOf(CmMessage message, ObservedPacket packet) {
        End sender = new End(packet.source(), message.localId());
        if (message.type() == CmType.REQ) {
            // A QP that is used again has several lives, and this REQ is for the next.
            byCommunicationId.compute(
                    sender,
                    (key, earlier) ->
                            byQp
                                    .getOrDefault(new End(packet.source(), message.getInt(CmField.REQ_QPN)), List.of())
                                    .stream()
                                    .filter(trace -> trace.connection().lastFrame() >= packet.frame()
                                            && trace.connection().pairing().equals("cm"))
                                    .min(Comparator.comparingLong(
                                            trace -> trace.connection().lastFrame()))
                                    .orElse(null));
        } else if (message.type() == CmType.DREQ) {
            // The capture may have started after the REQ.
            byCommunicationId.computeIfAbsent(
                    sender,
                    key -> byQp
                            .getOrDefault(
                                    new End(packet.destination(), message.getInt(CmField.DREQ_REMOTE_QPN)), List.of())
                            .stream()
                            .filter(trace -> trace.connection().firstFrame() <= packet.frame())
                            .max(Comparator.comparingLong(
                                    trace -> trace.connection().firstFrame()))
                            .orElse(null));
        }
        ConnectionTrace owner = byCommunicationId.get(sender);
        return owner != null || message.type() == CmType.REQ
                ? owner
                : byCommunicationId.get(new End(packet.destination(), message.remoteId()));
    }

    static List<Term> terms(CmMessage request, CmMessage reply) {
        IntFunction<String> plain = String::valueOf;
        IntFunction<String> rnrRetries = count -> count == 7 ? "7 (without end)" : String.valueOf(count);
        int timeout = request.getInt(CmField.REQ_PRIMARY_ACK_TIMEOUT);
        record Pair(String name, CmField asked, CmField answered, IntFunction<String> wording) {}
        Stream<Term> ofBoth = Stream.of(
                        new Pair("QP", CmField.REQ_QPN, CmField.REP_QPN, plain),
                        new Pair("First PSN it expects", CmField.REQ_STARTING_PSN, CmField.REP_STARTING_PSN, plain),
                        new Pair(
                                "READs it accepts at once",
                                CmField.REQ_RESPONDER_RESOURCES,
                                CmField.REP_RESPONDER_RESOURCES,
                                plain),
                        new Pair(
                                "READs it sends at once",
                                CmField.REQ_INITIATOR_DEPTH,
                                CmField.REP_INITIATOR_DEPTH,
                                plain),
                        new Pair("RNR retries it allows", CmField.REQ_RNR_RETRY, CmField.REP_RNR_RETRY, rnrRetries))
                .map(pair -> new Term(
                        pair.name(),
                        pair.wording().apply(request.getInt(pair.asked())),
                        pair.wording().apply(reply.getInt(pair.answered()))));
        Stream<Term> ofRequest = Stream.of(
                new Term("Path MTU", plain.apply(Mtu.ofCode(request.getInt(CmField.REQ_MTU))), ""),
                new Term("Retries", plain.apply(request.getInt(CmField.REQ_RETRY_COUNT)), ""),
                new Term(
                        "ACK timeout",
                        timeout + " ("
                                + (timeout == 0 ? "none" : Words.duration((double) Syndrome.timeoutNanos(timeout)))
                                + ")",
                        ""));
        return Stream.concat(ofBoth, ofRequest).toList();
    }
}
