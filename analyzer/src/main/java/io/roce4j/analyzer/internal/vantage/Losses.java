package io.roce4j.analyzer.internal.vantage;

import static io.roce4j.analyzer.internal.decode.Address.mix;

import io.roce4j.analyzer.internal.vantage.FlowPath.Stop;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the packets that vanished on their way, and between which points, and gathers the evidence on each. */
final class Losses {
    private static final int MOST_KEPT = 200_000;
    private static final int MOST_ALIKE = 64;

    /** A capture seems to begin with the first frame that reaches it, so a flow's first packets may be lost before. */
    private static final int FIRST_PACKETS = 64;

    private final Hops hops;
    private final Queue<Suspect> suspects = new ArrayDeque<>();

    /** Until they are sent again. */
    private final Long2ObjectHashMap<Suspect> byPacket = new Long2ObjectHashMap<>();

    private final Long2ObjectHashMap<Suspect> byHostsAndPsn = new Long2ObjectHashMap<>();
    private final Long2ObjectHashMap<FlowPath> longestByDirection = new Long2ObjectHashMap<>();

    Losses(Hops hops) {
        this.hops = hops;
    }

    /** A path has got one more. */
    void noteStop(FlowPath path) {
        if (longestByDirection.size() > MOST_KEPT) {
            longestByDirection.clear();
        }
        longestByDirection.merge(
                path.direction, path, (one, other) -> other.stops.size() > one.stops.size() ? other : one);
    }

    /** Takes the packets in the order in which they were first seen, once all their copies are in. */
    void judge(Sighting packet) {
        FlowPath path = packet.path;
        path.judged++;
        hops.count(packet);
        Suspect earlier = byPacket.isEmpty() ? null : weigh(packet);
        boolean stuck = path.stuckAt != FlowPath.NO_PSN
                && packet.opcode.kind().isRequest()
                && Psn.distance(path.stuckAt, packet.psn) >= 0;
        Suspect suspect = stuck || isMissing(packet) ? locate(packet, stuck && !path.outlivedAStop, earlier) : null;
        if (suspect == null) {
            path.lastArrived = path.judged;
            return;
        }
        byPacket.put(keyOf(path, packet.opcode.kind(), packet.psn), suspect);
        if (packet.opcode.kind().isRequest()) {
            suspect.alike = byHostsAndPsn.put(mix(path.direction, packet.psn), suspect);
        }
        suspects.add(suspect);
        if (suspects.size() > MOST_KEPT) {
            decide(suspects.remove());
        }
    }

    void close() {
        while (!suspects.isEmpty()) {
            decide(suspects.remove());
        }
    }

    /** Takes a packet as evidence, and returns the suspect that it repeats. */
    private @Nullable Suspect weigh(Sighting packet) {
        Kind kind = packet.opcode.kind();
        if (kind.isResponse()) {
            Suspect request = byHostsAndPsn.get(mix(packet.path.back, packet.psn));
            for (int steps = 0; request != null && steps < MOST_ALIKE; request = request.alike, steps++) {
                request.noteResponse(packet);
            }
        }
        Suspect earlier = byPacket.remove(keyOf(packet.path, kind, packet.psn));
        if (earlier != null) {
            earlier.noteRepeat(packet.goesBack);
        }
        return earlier;
    }

    private static boolean isMissing(Sighting packet) {
        FlowPath path = packet.path;
        boolean missing = false;
        for (int i = 0; packet.seenAt != path.allStops && i < path.stops.size(); i++) {
            Stop stop = path.stops.get(i);
            if ((packet.seenAt & stop.bit) == 0) {
                boolean capturing = stop.point.wasCapturingAt(packet.time + stop.lag);
                missing |= capturing || isEarly(packet, stop);
                path.outlivedAStop |= !capturing && stop.point.ended;
            }
        }
        return missing;
    }

    /** A capture shows nothing once the path to it is cut, so for a sender that is {@code stuck} it need not be running. */
    private @Nullable Suspect locate(Sighting packet, boolean stuck, @Nullable Suspect earlier) {
        List<Stop> stops = packet.path.inOrder();
        long most = stops.stream().mapToLong(stop -> stop.packets).max().orElseThrow();
        Point after = stops.get(0).point;
        Point before = null;
        boolean watched = true;
        int skipped = 0;
        for (int i = 0; i < stops.size(); i++) {
            Stop stop = stops.get(i);
            if ((packet.seenAt & stop.bit) != 0) {
                stops.subList(skipped, i).stream()
                        .filter(gap -> gap.point.wasCapturingAt(packet.time + gap.lag))
                        .forEach(gap -> gap.point.missed++);
                skipped = i + 1;
                after = stop.point;
                before = null;
            } else if (before == null
                    // Where packets are sprayed, a point in the middle sees only some.
                    && (2 * stop.packets > most || i == stops.size() - 1)
                    && (stuck || isEarly(packet, stop) || stop.point.wasCapturingAt(packet.time + stop.lag))) {
                before = stop.point;
                watched = stuck || !isEarly(packet, stop);
            }
        }
        before = before == null && stuck ? neverReached(packet.path) : before;
        return before == null ? null : new Suspect(packet, after, before, watched, earlier);
    }

    private static boolean isEarly(Sighting packet, Stop stop) {
        return packet.path.judged <= FIRST_PACKETS && packet.time + stop.lag < stop.point.firstTime;
    }

    /** The point nearest to the receiver, by the other traffic of the two hosts, if no packet of a path got there. */
    private @Nullable Point neverReached(FlowPath path) {
        FlowPath alongside = longestByDirection.getOrDefault(path.direction, path);
        FlowPath back = longestByDirection.get(path.back);
        Point end = back != null && back.stops.size() >= alongside.stops.size()
                ? back.inOrder().get(0).point
                : alongside.inOrder().get(alongside.stops.size() - 1).point;
        return path.stops.stream().anyMatch(stop -> stop.point.equals(end)) ? null : end;
    }

    private void decide(Suspect suspect) {
        byPacket.remove(keyOf(suspect.path, suspect.opcode.kind(), suspect.psn), suspect);
        byHostsAndPsn.remove(mix(suspect.path.direction, suspect.psn), suspect);
        suspect.alike = null;
        hops.add(suspect);
    }

    private static long keyOf(FlowPath path, Kind kind, int psn) {
        return mix(mix(path.flow, kind.ordinal()), psn);
    }
}
