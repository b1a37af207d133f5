package io.roce4j.analyzer.diagnosis;

import io.roce4j.analyzer.internal.spent.Use;
import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where a QP's time truly went, from the generator's records of every packet, lost or not, and of when its work was
 * posted. Times are those at the capture point.
 */
final class TrueTime {
    record Span(long from, long to) {}

    /** Where several apply, the first counts. */
    private enum State {
        DATA_PAUSED(Use.PAUSED),
        NO_RECEIVE(Use.NO_RECEIVE),
        RECOVERING(Use.RECOVERING),
        SENDING(Use.SENDING),
        REPLY_PAUSED(Use.PAUSED),
        OUTSTANDING(Use.WAITING),
        STARTED(Use.IDLE);

        final Use use;

        State(Use use) {
            this.use = use;
        }
    }

    private record Edge(long nanos, State state, int step) {}

    private final List<Edge> edges = new ArrayList<>();

    /** In the order of {@link Use}. */
    static long[] of(Qp qp) {
        List<Packet> requests = qp.sent.stream().filter(Packet::isRequest).toList();
        TrueTime time = new TrueTime();
        if (!requests.isEmpty()) {
            time.noteWork(requests);
            time.noteData(qp, requests);
        }
        return time.sum();
    }

    private void noteWork(List<Packet> requests) {
        long lastTry = requests.get(requests.size() - 1).nanos;
        for (Packet request : requests) {
            long done = request.message.doneNanos == 0 ? lastTry : request.message.doneNanos;
            add(State.OUTSTANDING, request.nanos, done);
            add(State.STARTED, requests.get(0).nanos, done);
        }
    }

    private void noteData(Qp qp, List<Packet> requests) {
        List<Packet> all = new ArrayList<>(requests);
        qp.peer.sent.stream()
                .filter(packet -> !packet.isRequest() && packet.message != null)
                .forEach(all::add);
        all.sort(Comparator.comparingLong(packet -> packet.nanos));
        Map<Integer, Packet> latest = new HashMap<>();
        Map<Integer, Packet> latestData = new HashMap<>();
        for (Packet packet : all) {
            boolean ack = packet.operation.kind() == Kind.ACKNOWLEDGE;
            for (Span pause : packet.from.peer.host.pauses) {
                add(
                        packet.payload > 0 ? State.DATA_PAUSED : State.REPLY_PAUSED,
                        Math.max(Math.max(pause.from(), packet.readyNanos), requests.get(0).nanos),
                        Math.min(pause.to(), Math.min(packet.turnNanos, packet.message.doneNanos)));
            }
            Packet earlier = ack ? null : (packet.isRequest() ? latest : latestData).get(packet.psn);
            // Tries that the peer never answers are time spent waiting for it.
            if (earlier != null && packet.message.doneNanos != 0) {
                add(
                        packet.afterRnr ? State.NO_RECEIVE : State.RECOVERING,
                        earlier.nanos,
                        Math.min(packet.nanos, packet.message.doneNanos));
            }
            if (!ack) {
                latest.put(packet.psn, packet);
            }
            if (packet.payload > 0) {
                latestData.put(packet.psn, packet);
                if (earlier == null) {
                    long onItsWay = packet.turnNanos + packet.from.host.wireNanos(packet.payload) - packet.readyNanos;
                    add(State.SENDING, Math.max(requests.get(0).nanos, packet.nanos - onItsWay), packet.nanos);
                }
            }
        }
    }

    private void add(State state, long from, long to) {
        if (from < to) {
            edges.add(new Edge(from, state, 1));
            edges.add(new Edge(to, state, -1));
        }
    }

    private long[] sum() {
        edges.sort(Comparator.comparingLong(Edge::nanos));
        long[] nanos = new long[Use.ALL.size()];
        int[] depths = new int[State.values().length];
        long last = 0;
        for (Edge edge : edges) {
            for (State state : State.values()) {
                if (depths[state.ordinal()] > 0) {
                    // A timer that runs out while the reply is paused shows no loss.
                    boolean paused = state == State.RECOVERING && depths[State.REPLY_PAUSED.ordinal()] > 0;
                    nanos[(paused ? Use.PAUSED : state.use).ordinal()] += edge.nanos() - last;
                    break;
                }
            }
            depths[edge.state().ordinal()] += edge.step();
            last = edge.nanos();
        }
        return nanos;
    }
}
