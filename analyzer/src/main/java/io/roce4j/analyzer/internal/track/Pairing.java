package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the flow of requests that a flow of responses answers. A packet names only its destination QP. */
final class Pairing {
    /** Waiting flows are filed by zones of 2^12 PSNs, so that a search stays short among thousands. */
    private static final int ZONE_BITS = 12;

    private static final int ZONES = 1 << (24 - ZONE_BITS);
    private static final int ANY_ZONE = ZONES;
    private static final int MOST_EXAMINED = 512;
    private static final int MOST_HELD = 32;
    private static final int NEAR = 1024;

    private final Long2ObjectHashMap<Set<Flow>> waiting = new Long2ObjectHashMap<>();

    /** How many live flows began their requests, or their responses, in each zone of each route. */
    private final Long2LongHashMap starts = new Long2LongHashMap(0);

    /** A decision: the requests' flow, if any fits, and on what grounds. */
    record Choice(@Nullable Flow requester, TrackedConnection.Basis basis, int candidates) {}

    private static final Choice ORPHAN = new Choice(null, TrackedConnection.Basis.NONE, 0);

    /** Files an unpaired flow under the PSN that it has reached. */
    void onRequest(Flow flow) {
        int zone = zoneOf(flow.requests.next);
        if (zone != flow.waitingZone) {
            stopWaiting(flow);
            flow.waitingZone = zone;
            waiting.computeIfAbsent(key(flow.route, zone), unused -> new LinkedHashSet<>())
                    .add(flow);
            waiting.computeIfAbsent(key(flow.route, ANY_ZONE), unused -> new LinkedHashSet<>())
                    .add(flow);
        }
    }

    void stopWaiting(Flow flow) {
        if (flow.waitingZone >= 0) {
            unfile(key(flow.route, flow.waitingZone), flow);
            unfile(key(flow.route, ANY_ZONE), flow);
            flow.waitingZone = -1;
        }
    }

    /** Counts a flow's first request or response in, or with -1 out again. */
    void countStart(Flow flow, int psn, boolean responses, int change) {
        long key = startKey(flow.route, zoneOf(psn), responses);
        long count = starts.get(key) + change;
        if (count == 0) {
            starts.remove(key);
        } else {
            starts.put(key, count);
        }
    }

    /** Whether another flow between the same hosts began near the same PSN, and so could be taken for this one. */
    boolean hasLookAlike(Flow flow) {
        return (flow.firstRequestPsn >= 0 && startsNear(flow.route, flow.firstRequestPsn, false) > 1)
                || (flow.responses.any() && startsNear(flow.route, flow.responses.firstPsn, true) > 1);
    }

    /** Whether an unpaired flow is waiting for exactly this response. */
    boolean isAwaited(Flow responder, Headers response) {
        return !candidates(responder, response.psn, response).isEmpty();
    }

    /**
     * Decides for an unpaired flow, given its responses that are not yet placed, or returns null to wait for more.
     *
     * @param now there will be no more, or the last one is too important to wait with
     */
    @Nullable
    Choice choose(Flow responder, List<Headers> responses, boolean now) {
        Headers first = responses.get(0);
        Headers last = responses.get(responses.size() - 1);
        List<Flow> fitting = candidates(responder, first.psn, first);
        if (fitting.isEmpty()) {
            fitting = candidates(responder, last.psn, last);
        }
        for (int i = 0; i < responses.size() && fitting.size() > 1; i++) {
            Headers response = responses.get(i);
            List<Flow> narrowed = new ArrayList<>(fitting);
            narrowed.removeIf(flow -> !hadSent(flow, response));
            fitting = narrowed.isEmpty() ? fitting : narrowed;
        }
        if (fitting.size() > 1 && !now && responses.size() < MOST_HELD) {
            return null;
        }
        if (fitting.isEmpty() && !hasLookAlike(responder)) {
            // A response that does not fit its request must still be paired with it, to be reported.
            fitting = new ArrayList<>(candidates(responder, last.psn, null));
            fitting.removeIf(flow -> hasLookAlike(flow) || !isAt(flow.requests, last.psn));
        }
        if (fitting.isEmpty() && now) {
            fitting = candidates(responder, last.psn, null);
        }
        if (fitting.isEmpty()) {
            return refusesFirstPsn(last) ? byElimination(responder) : ORPHAN;
        }
        if (fitting.size() == 1) {
            return new Choice(fitting.get(0), TrackedConnection.Basis.TRAFFIC, 1);
        }
        // Responders tend to answer in the order of the requests, and some use one UDP source port for both directions.
        fitting.sort(Comparator.comparing((Flow flow) -> flow.requests.window.newest().sourcePort != first.sourcePort)
                .thenComparingLong(flow -> flow.requests.window.get(
                                Math.max(0, flow.requests.window.indexAtOrBefore(flow.requests.positionOf(first.psn))))
                        .frame));
        return new Choice(fitting.get(0), TrackedConnection.Basis.AMBIGUOUS, fitting.size());
    }

    /** The one unpaired flow whose requests come near a PSN, if there is just one. */
    @Nullable
    Flow onlyOneNear(Flow responder, int psn) {
        List<Flow> near = candidates(responder, psn, null);
        return near.size() == 1 ? near.get(0) : null;
    }

    /** A responder that expects quite another PSN says so with a sequence NAK, or an ACK with nothing executed. */
    private static boolean refusesFirstPsn(Headers response) {
        return response.kind() == Kind.ACKNOWLEDGE
                && (response.syndrome() == Syndrome.NAK_SEQUENCE
                        || (Syndrome.isAck(response.syndrome()) && response.msn() == 0));
    }

    private Choice byElimination(Flow responder) {
        Flow latest = null;
        int count = 0;
        for (Flow flow : waiting.getOrDefault(key(responder.route.back, ANY_ZONE), Set.of())) {
            if (flow != responder) {
                latest = latest == null || flow.lastFrame > latest.lastFrame ? flow : latest;
                if (++count >= MOST_EXAMINED) {
                    break;
                }
            }
        }
        return new Choice(
                latest, count == 1 ? TrackedConnection.Basis.ELIMINATION : TrackedConnection.Basis.AMBIGUOUS, count);
    }

    /** Those that had sent what {@code response} answers; or, without one, all whose PSNs are near. */
    private List<Flow> candidates(Flow responder, int psn, @Nullable Headers response) {
        List<Flow> found = List.of();
        for (int zone = zoneOf(psn) - 1; zone <= zoneOf(psn) + 2; zone++) {
            Set<Flow> flows = waiting.get(key(responder.route.back, zone & (ZONES - 1)));
            if (flows != null) {
                found = found.isEmpty() ? new ArrayList<>() : found;
                collect(flows, responder, psn, response, found);
            }
        }
        return found;
    }

    private static void collect(
            Set<Flow> flows, Flow responder, int psn, @Nullable Headers response, List<Flow> found) {
        int examined = 0;
        for (Flow flow : flows) {
            if (flow != responder && (response != null ? hadSent(flow, response) : isNear(flow.requests, psn))) {
                found.add(flow);
            }
            if (++examined >= MOST_EXAMINED) {
                return;
            }
        }
    }

    private static boolean isAt(Requests requests, int psn) {
        long position = requests.positionOf(psn);
        SentPacket request = requests.window.atOrBefore(position);
        return request != null && request.position == position;
    }

    private static boolean isNear(Requests requests, int psn) {
        long position = requests.positionOf(psn);
        return position > requests.firstPosition - NEAR && position < requests.next + NEAR;
    }

    private static boolean hadSent(Flow flow, Headers response) {
        long position = flow.requests.positionOf(response.psn);
        SentPacket request = flow.requests.window.atOrBefore(position);
        if (request == null
                || request.frame > response.frame
                || request.opcode().transport() != response.opcode().transport()) {
            return false;
        }
        if (!Responses.isPositive(response)) {
            return response.syndrome() == Syndrome.NAK_SEQUENCE
                    ? position < flow.requests.next
                    : request.position == position;
        }
        return switch (response.kind()) {
            case READ_RESPONSE ->
                request.kind().needsOwnResponse()
                        && request.kind() != Kind.ATOMIC
                        && fitsRead(request, response, position);
            case ATOMIC_ACKNOWLEDGE -> request.kind() == Kind.ATOMIC && request.position == position;
            default -> !request.kind().needsOwnResponse() && request.position == position;
        };
    }

    private static boolean fitsRead(SentPacket request, Headers response, long position) {
        if (request.kind() != Kind.READ || !request.isSound()) {
            return request.position == position;
        }
        return response.opcode().position().ends()
                ? ResponseRules.returnsLastByte(request, response, position)
                : (position - request.position + 1) * response.payloadLength < request.dmaLength;
    }

    private long startsNear(Route route, int psn, boolean responses) {
        long count = 0;
        for (int zone = zoneOf(psn) - 1; zone <= zoneOf(psn) + 1; zone++) {
            count += starts.get(startKey(route, zone & (ZONES - 1), responses));
        }
        return count;
    }

    private void unfile(long key, Flow flow) {
        Set<Flow> flows = waiting.get(key);
        if (flows != null && flows.remove(flow) && flows.isEmpty()) {
            waiting.remove(key);
        }
    }

    private static int zoneOf(long position) {
        return ((int) position & Psn.MASK) >>> ZONE_BITS;
    }

    private static long key(Route route, int zone) {
        return (route.hash & ~0xFFFFL) | zone;
    }

    private static long startKey(Route route, int zone, boolean responses) {
        return key(route, responses ? zone + 2 * ZONES : zone);
    }
}
