package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.Settings;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.FrameSink;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.PacketRules;
import io.roce4j.analyzer.internal.decode.PlainPackets;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmMessage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes each decoded packet to its flow, and through the rules. */
public final class Tracker implements FrameSink {
    private final Shared shared;
    private final Connections connections;
    private final Lanes lanes;
    private final CmExchanges cm;
    private final Congestion congestion;
    private final Observation observation = new Observation();
    private final Packet unpacked = new Packet();
    private final boolean observed;
    private final boolean usesLanes;
    private Requests.Outcome outcome = Requests.Outcome.NEW;
    private long packets;
    private long goodIcrcs;
    private long badIcrcs;

    public Tracker(Settings settings, Findings findings, Congestion congestion) {
        shared = new Shared(settings, findings);
        connections = new Connections(shared);
        lanes = new Lanes(connections.table);
        cm = new CmExchanges(connections, findings);
        this.congestion = congestion;
        // Lanes only sum operations up.
        usesLanes = !settings.listOperations;
        observed = !settings.listeners.isEmpty();
    }

    /** What the last packet turned out to be, for listeners. */
    public ObservedPacket observation() {
        return observation;
    }

    @Override
    public void onPlainPackets(PlainPackets plain, int from, int to) {
        for (int at = from; at < to; at += PlainPackets.STEP) {
            if (!usesLanes || !lanes.take(plain, at)) {
                plain.unpackWhole(at, unpacked);
                onPacket(unpacked);
                continue;
            }
            packets++;
            goodIcrcs += plain.is(at, Headers.ICRC_GOOD) ? 1 : 0;
            if (plain.is(at, Headers.ECN_MARKED)) {
                plain.unpackWhole(at, unpacked);
                countCongestion(unpacked, Objects.requireNonNull(connections.table.find(plain, at)));
            }
        }
    }

    @Override
    public void onPacket(Packet packet) {
        packets++;
        goodIcrcs += packet.is(Headers.ICRC_GOOD) ? 1 : 0;
        badIcrcs += packet.is(Headers.ICRC_BAD) ? 1 : 0;
        outcome = Requests.Outcome.NEW;
        if (packet.destinationQp < 0) {
            shared.findings
                    .general()
                    .raise(
                            Rule.PACKET_TOO_SHORT,
                            packet.frame,
                            "The packet has %s after UDP, too few for a BTH.",
                            Words.count(packet.length, "byte"));
            observation.set(packet, null, outcome);
            return;
        }
        Flow flow = flowOf(packet);
        flow.route.saw(packet);
        flow.recent.noteIdentification(packet.ipId);
        flow = follow(packet, flow);
        if (outcome != Requests.Outcome.COPY) {
            flow.count(packet);
            PacketRules.report(packet, flow.sheet());
            if (packet.is(Headers.ECN_MARKED) || packet.kind() == Kind.CNP) {
                countCongestion(packet, flow);
            }
            if (flow.route.firstV1Frame + flow.route.back.firstV1Frame != 0) {
                checkVersions(flow.route, packet);
            }
        }
        if (observed) {
            observation.set(packet, flow, outcome);
        }
    }

    private Flow flowOf(Packet packet) {
        Transport transport = packet.opcode().transport();
        int sourceQp = transport == Transport.UD ? packet.sourceQp : 0;
        Flow flow = connections.table.find(packet, sourceQp);
        if (flow != null) {
            flow.closeLanes();
            return flow;
        }
        connections.makeRoom(packet.frame);
        Route route = connections.table.route(Address.sourceOf(packet), Address.destinationOf(packet));
        return connections.open(route, packet.destinationQp, sourceQp, transport);
    }

    /** Returns the flow that the packet ends up in, which is another if it starts a new life. */
    private Flow follow(Packet packet, Flow flow) {
        Opcode opcode = packet.opcode();
        Transport transport = opcode.transport();
        boolean sequenced = (transport == Transport.RC || transport == Transport.UC || transport == Transport.XRC)
                && flow.connection.id != 0;
        if (sequenced && opcode.kind().isRequest()) {
            return followRequest(packet, flow);
        }
        if (isCopy(packet, flow)) {
            return flow;
        }
        if (sequenced && opcode.kind().isResponse()) {
            return followResponse(packet, flow);
        }
        CmMessage message = packet.cm;
        if (message != null && packet.isSound()) {
            connections.makeRoom(packet.frame);
            Flow live = flowOf(packet);
            cm.accept(packet, message, live);
            return live;
        }
        if (transport == Transport.UD && opcode.isDefined()) {
            flow.requests.operations.sent(packet, packet.frame, Math.max(0, packet.payloadLength));
        } else if (transport == Transport.RD
                && opcode.kind() == Kind.ACKNOWLEDGE
                && packet.isSound()
                && Syndrome.isFatalNak(packet.syndrome())) {
            FatalNaks.report(packet, flow, null, null, shared.keys);
        }
        return flow;
    }

    private boolean isCopy(Packet packet, Flow flow) {
        Sighting twin = flow.recent.findTwin(packet);
        if (twin != null) {
            RecentPackets.Likeness likeness = flow.recent.compare(twin, packet);
            Flow peer = flow.peer;
            // A responder answers each duplicate request alike, and all CNPs are alike.
            boolean expected = packet.kind() == Kind.CNP
                    || (peer != null && packet.kind().isResponse() && peer.requests.retries.any());
            if (likeness == RecentPackets.Likeness.COPY || !expected) {
                RecentPackets.reportCopy(flow.sheet(), twin, packet, likeness);
                outcome = Requests.Outcome.COPY;
                return true;
            }
        }
        flow.recent.remember(packet);
        return false;
    }

    private Flow followRequest(Headers packet, Flow flow) {
        if (flow.firstRequestPsn < 0) {
            flow.firstRequestPsn = packet.psn;
            flow.connection.transport = packet.opcode().transport();
            connections.pairing.countStart(flow, packet.psn, false, 1);
        }
        outcome = flow.requests.accept(packet);
        if (outcome == Requests.Outcome.NEW_LIFE) {
            List<Headers> earlier = flow.requests.retries.takeHeldBefore(packet);
            return followRequest(packet, restart(flow, earlier, packet));
        }
        if (flow.peer == null && packet.opcode().transport() != Transport.UC) {
            connections.pairing.onRequest(flow);
        }
        return flow;
    }

    /** Starts a flow's next life, and moves there the requests that were taken for its last. */
    private Flow restart(Flow flow, List<Headers> requests, Headers current) {
        flow.packets -= requests.size();
        Flow fresh = connections.startNewLife(
                flow,
                requests.isEmpty() ? current : requests.get(0),
                current.opcode().transport());
        for (Headers request : requests) {
            fresh = followRequest(request, fresh);
            fresh.count(request);
        }
        return fresh;
    }

    private Flow followResponse(Packet packet, Flow known) {
        Flow flow = known;
        List<Headers> requests = NewLives.revealedBy(packet, flow, connections.pairing);
        Flow requester = flow.peer;
        if (requests != null && requester != null && !requests.isEmpty()) {
            restart(requester, requests, packet);
            flow = flowOf(packet);
            outcome = Requests.Outcome.NEW;
        } else if (requests != null) {
            flow = restart(flow, requests, packet);
        }
        if (!flow.responses.any()) {
            flow.responses.firstPsn = packet.psn;
            flow.responses.lastPsn = packet.psn;
            connections.pairing.countStart(flow, packet.psn, true, 1);
        }
        if (flow.peer != null) {
            flow.responses.accept(packet);
            return flow;
        }
        flow.undecidedResponses.add(packet);
        connections.placeResponses(flow, !Responses.isPositive(packet));
        if (!flow.undecidedResponses.isEmpty()) {
            flow.undecidedResponses.set(flow.undecidedResponses.size() - 1, packet.copy());
        }
        return flow;
    }

    private void countCongestion(Packet packet, Flow flow) {
        if (packet.kind() == Kind.CNP) {
            flow.cnps++;
            congestion.onCnp(packet.time);
            flow.sheet()
                    .raise(
                            Rule.CNP,
                            packet.frame,
                            "%s asks QP %d of %s to slow down.",
                            flow.route.sourceText,
                            flow.destinationQp,
                            flow.route.destinationText);
        }
        if (packet.is(Headers.ECN_MARKED)) {
            flow.ecnMarked++;
            congestion.onEcnMark(packet.time);
            flow.sheet()
                    .raise(
                            Rule.ECN_MARKED,
                            packet.frame,
                            "Packets from %s met congestion on their way to %s.",
                            flow.route.sourceText,
                            flow.route.destinationText);
        }
    }

    private void checkVersions(Route route, Packet packet) {
        if (!route.mixedVersionsReported && route.mixesVersions()) {
            route.mixedVersionsReported = true;
            route.back.mixedVersionsReported = true;
            shared.findings
                    .general()
                    .raise(
                            Rule.ROCE_VERSION_MIXED,
                            packet.frame,
                            "%s sends %s, but %s sends %s.",
                            route.sourceText,
                            route.version(),
                            route.destinationText,
                            route.back.version())
                    .evidence(route.back.firstFrame())
                    .cause(Cause.ROCE_VERSION_MISMATCH, "Their source GIDs are of different types.");
        }
    }

    @Override
    public void onPause(long frame, long time, int[] quanta) {
        congestion.onPause(frame, time, quanta, shared.findings);
    }

    @Override
    public void onOtherTraffic(long direction) {
        connections.table.otherTraffic.add(direction);
    }

    public long packets() {
        return packets;
    }

    /** What is left when the capture ends. */
    public record Result(
            Report.IcrcCounts icrc,
            List<Connection> connections,
            List<Report.Key> keys,
            @Nullable List<OperationRecord> operations,
            Report.Omitted omitted) {}

    public Result finish() {
        connections.closeAll();
        cm.close();
        List<Connection> worstFirst = new ArrayList<>(connections.closed);
        worstFirst.sort(Comparator.comparingInt((Connection connection) -> -rank(connection.worst()))
                .thenComparingLong(connection ->
                        -connection.a().resentPackets() - connection.b().resentPackets())
                .thenComparingLong(connection -> -connection.packets())
                .thenComparingInt(Connection::id));
        List<Report.Key> keys = shared.keys.report();
        shared.operations.sort(Comparator.comparingLong(OperationRecord::frame));
        return new Result(
                new Report.IcrcCounts(goodIcrcs, badIcrcs, packets - goodIcrcs - badIcrcs),
                List.copyOf(worstFirst),
                List.copyOf(keys),
                shared.settings.listOperations ? List.copyOf(shared.operations) : null,
                new Report.Omitted(connections.omitted, shared.keys.seen() - keys.size(), shared.unlistedOperations));
    }

    /** Notes do not make a connection worse than another. */
    private static int rank(@Nullable Severity severity) {
        return severity == null ? 0 : severity.ordinal();
    }
}
