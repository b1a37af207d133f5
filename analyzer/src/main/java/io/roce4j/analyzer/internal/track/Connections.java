package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Opens, pairs and closes connections, and keeps their number within the limit. */
final class Connections {
    /** A connection has two flows. */
    static final int MOST_FLOWS = 65_536;

    private static final int FEW = 32;

    /** Of closed connections without a finding, this many are kept for the report. */
    private static final int MOST_QUIET_KEPT = 40_000;

    final FlowTable table = new FlowTable();
    final Pairing pairing = new Pairing();
    final List<Connection> closed = new ArrayList<>();
    long omitted;

    private final Shared shared;
    private int lastId;

    Connections(Shared shared) {
        this.shared = shared;
    }

    Flow openWithoutUserPairing(Route route, int destinationQp, int sourceQp, Transport transport) {
        Flow flow = new Flow(route, destinationQp, sourceQp, shared);
        table.add(flow);
        // QP 1 is no connection of its own: its findings go with the capture's.
        boolean management = destinationQp == PacketView.MANAGEMENT_QP;
        int id = management ? 0 : ++lastId;
        shared.manyConnections |= id > FEW;
        flow.connection = new TrackedConnection(
                id, flow, transport, pairing, management ? shared.findings.general() : shared.findings.newSheet(id));
        if (transport == Transport.UD) {
            flow.connection.basis = TrackedConnection.Basis.DATAGRAM;
        }
        return flow;
    }

    Flow open(Route route, int destinationQp, int sourceQp, Transport transport) {
        Flow flow = openWithoutUserPairing(route, destinationQp, sourceQp, transport);
        if (transport == Transport.UD || destinationQp == PacketView.MANAGEMENT_QP) {
            return flow;
        }
        for (int partner : shared.settings.partnersOf(destinationQp)) {
            Flow other = table.find(route.back, partner);
            if (other != null && other != flow && other.connection.id != 0 && other.peer == null && flow.peer == null) {
                pair(other, flow, TrackedConnection.Basis.USER);
            }
        }
        return flow;
    }

    /** Makes two flows one connection, which keeps the id of the earlier. */
    void pair(Flow one, Flow other, TrackedConnection.Basis basis) {
        TrackedConnection kept = one.connection.id < other.connection.id ? one.connection : other.connection;
        TrackedConnection merged = kept == one.connection ? other.connection : one.connection;
        if (merged.id == lastId && merged.first.packets == 0) {
            lastId--; // Nobody has been told of this id.
        } else {
            kept.aliases.add(merged.id);
        }
        kept.sheet.absorb(merged.sheet);
        kept.failed |= merged.failed;
        kept.transport = kept.transport == Transport.CNP ? merged.transport : kept.transport;
        kept.basis = basis;
        merged.first.connection = kept;
        one.peer = other;
        other.peer = one;
        pairing.stopWaiting(one);
        pairing.stopWaiting(other);
    }

    /** Pairs a flow by its held responses if that can be decided, and then applies them. */
    void placeResponses(Flow responder, boolean now) {
        List<Headers> held = responder.undecidedResponses;
        if (responder.peer == null) {
            Pairing.Choice choice = pairing.choose(responder, held, now);
            if (choice == null) {
                return;
            }
            Flow requester = choice.requester();
            if (requester == null) {
                responder.route.lastOrphanResponseFrame = held.get(held.size() - 1).frame;
            } else {
                pairByTraffic(requester, responder, choice, held.get(0));
            }
        }
        for (int i = 0; i < held.size(); i++) {
            responder.responses.accept(held.get(i));
        }
        held.clear();
    }

    private void pairByTraffic(Flow requester, Flow responder, Pairing.Choice choice, Headers response) {
        pair(requester, responder, choice.basis());
        if (responder.connection.isAmbiguous()) {
            responder
                    .sheet()
                    .raise(
                            Rule.PAIRING_AMBIGUOUS,
                            response.frame,
                            "The responses to QP %d fit the requests of %d connections; QP %d was chosen. If that is right, --pair %d,%d says so.",
                            responder.destinationQp,
                            choice.candidates(),
                            requester.destinationQp,
                            responder.destinationQp,
                            requester.destinationQp);
        }
        if (!requester.undecidedResponses.isEmpty()) {
            placeResponses(requester, true);
        }
    }

    /** Ends a flow's connection, and returns the flow that takes its place. */
    Flow startNewLife(Flow flow, Headers packet, Transport transport) {
        long lastFrame = flow.lastFrame;
        close(flow);
        Flow fresh = open(flow.route, flow.destinationQp, flow.sourceQp, transport);
        fresh.sheet()
                .raise(
                        Rule.QP_REUSED,
                        packet.frame,
                        "QP %d of %s starts afresh at PSN %d, so it was reset or its number reused after connection %d.",
                        flow.destinationQp,
                        flow.route.destinationText,
                        packet.psn,
                        flow.connection.id)
                .evidence(Math.min(lastFrame, packet.frame));
        return fresh;
    }

    void close(Flow flow) {
        flow.closeLanes();
        if (!flow.undecidedResponses.isEmpty()) {
            placeResponses(flow, true);
        }
        summarize(flow.connection);
        forget(flow.connection);
    }

    /** Closes the half of the flows that have been idle longest, if the table is full. */
    void makeRoom(long frame) {
        if (table.size() < MOST_FLOWS) {
            return;
        }
        List<Flow> flows = table.all();
        flows.forEach(Flow::closeLanes);
        long[] lastUses = flows.stream().mapToLong(Flow::lastUse).sorted().toArray();
        for (Flow flow : flows) {
            if (flow.lastUse() <= lastUses[MOST_FLOWS / 2] && !flow.connection.closed) {
                close(flow);
            }
        }
        table.forgetUnusedRoutes();
        shared.findings
                .general()
                .raise(
                        Rule.CAPTURE_LIMIT,
                        frame,
                        "More than %d directions of connections were live, so the longest idle were closed.",
                        MOST_FLOWS);
    }

    void closeAll() {
        List<Flow> flows = table.all();
        flows.forEach(Flow::closeLanes);
        flows.sort(Comparator.comparingLong(flow -> flow.firstFrame));
        for (Flow flow : flows) {
            if (!flow.undecidedResponses.isEmpty()) {
                placeResponses(flow, true);
            }
        }
        for (Flow flow : flows) {
            Flow requester = flow.peer == null && flow.responses.any()
                    ? pairing.onlyOneNear(flow, flow.responses.lastPsn)
                    : null;
            if (requester != null && !pairing.hasLookAlike(flow)) {
                pair(requester, flow, TrackedConnection.Basis.ELIMINATION);
            }
        }
        // None is forgotten, since whether a pairing is sure depends on the look-alikes of all the others.
        for (Flow flow : flows) {
            if (!flow.connection.closed) {
                summarize(flow.connection);
            }
        }
    }

    private void summarize(TrackedConnection connection) {
        connection.closed = true;
        Flow first = connection.first;
        if (first.destinationQp == PacketView.MANAGEMENT_QP) {
            return;
        }
        Connection summary = ConnectionSummary.close(connection, shared.settings.mtu);
        if (summary.worst() != null || closed.size() < MOST_QUIET_KEPT) {
            closed.add(summary);
        } else {
            omitted++;
        }
    }

    private void forget(TrackedConnection connection) {
        Flow second = connection.first.peer;
        for (Flow flow : second == null ? List.of(connection.first) : List.of(connection.first, second)) {
            table.remove(flow);
            pairing.stopWaiting(flow);
            if (flow.firstRequestPsn >= 0) {
                pairing.countStart(flow, flow.firstRequestPsn, false, -1);
            }
            if (flow.responses.any()) {
                pairing.countStart(flow, flow.responses.firstPsn, true, -1);
            }
        }
    }
}
