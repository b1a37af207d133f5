package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.OtherTraffic;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.PlainPackets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The live flows and their routes. Looking up a packet's flow allocates nothing. */
final class FlowTable {
    final OtherTraffic otherTraffic = new OtherTraffic();

    private final Map<List<Long>, Route> routes = new HashMap<>();
    private @Nullable Flow[] buckets = new Flow[1024];
    private int shift = Long.SIZE - 10;
    private int size;

    /** How many flows have left so far. */
    long removed;

    int size() {
        return size;
    }

    @Nullable
    Flow find(Packet packet, int sourceQp) {
        return find(
                packet.sourceHigh,
                packet.sourceLow,
                packet.destinationHigh,
                packet.destinationLow,
                packet.destinationQp,
                sourceQp);
    }

    @Nullable
    Flow find(PlainPackets plain, int at) {
        return find(
                plain.sourceHigh(at),
                plain.sourceLow(at),
                plain.destinationHigh(at),
                plain.destinationLow(at),
                plain.destinationQp(at),
                0);
    }

    @Nullable
    Flow find(Route route, int destinationQp) {
        return find(
                route.source.high(),
                route.source.low(),
                route.destination.high(),
                route.destination.low(),
                destinationQp,
                0);
    }

    private @Nullable Flow find(
            long sourceHigh, long sourceLow, long destinationHigh, long destinationLow, int qp, int sourceQp) {
        Flow flow = buckets[bucket(sourceHigh, sourceLow, destinationHigh, destinationLow, qp, sourceQp)];
        while (flow != null
                && (flow.destinationQp != qp
                        || flow.sourceLow != sourceLow
                        || flow.destinationLow != destinationLow
                        || flow.sourceQp != sourceQp
                        || flow.sourceHigh != sourceHigh
                        || flow.destinationHigh != destinationHigh)) {
            flow = flow.nextInBucket;
        }
        return flow;
    }

    Route route(Address source, Address destination) {
        Route route = routes.get(key(source, destination));
        if (route == null) {
            route = new Route(source, destination, source.toString(), destination.toString(), otherTraffic);
            routes.put(key(source, destination), route);
            if (source.high() != destination.high() || source.low() != destination.low()) {
                route.back = new Route(destination, source, route.destinationText, route.sourceText, otherTraffic);
                route.back.back = route;
                routes.put(key(destination, source), route.back);
            }
        }
        return route;
    }

    void add(Flow flow) {
        if (2 * size >= buckets.length) {
            List<Flow> flows = all();
            buckets = new Flow[2 * buckets.length];
            shift--;
            flows.forEach(this::link);
        }
        link(flow);
        flow.route.flows++;
        size++;
    }

    void remove(Flow flow) {
        int bucket = bucket(flow);
        Flow before = null;
        for (Flow at = buckets[bucket]; at != null && at != flow; at = at.nextInBucket) {
            before = at;
        }
        if (before == null) {
            buckets[bucket] = flow.nextInBucket;
        } else {
            before.nextInBucket = flow.nextInBucket;
        }
        flow.route.flows--;
        size--;
        removed++;
    }

    void forgetUnusedRoutes() {
        routes.values().removeIf(route -> route.flows == 0 && route.back.flows == 0);
    }

    List<Flow> all() {
        List<Flow> flows = new ArrayList<>(size);
        for (Flow first : buckets) {
            for (Flow flow = first; flow != null; flow = flow.nextInBucket) {
                flows.add(flow);
            }
        }
        return flows;
    }

    private void link(Flow flow) {
        int bucket = bucket(flow);
        flow.nextInBucket = buckets[bucket];
        buckets[bucket] = flow;
    }

    private int bucket(Flow flow) {
        return bucket(
                flow.sourceHigh,
                flow.sourceLow,
                flow.destinationHigh,
                flow.destinationLow,
                flow.destinationQp,
                flow.sourceQp);
    }

    private int bucket(
            long sourceHigh, long sourceLow, long destinationHigh, long destinationLow, int qp, int sourceQp) {
        long hosts = Address.mix(Address.mix(0, sourceLow + 31 * sourceHigh), destinationLow + 31 * destinationHigh);
        return (int) (Address.mix(hosts, ((long) sourceQp << 24) | qp) >>> shift);
    }

    private static List<Long> key(Address source, Address destination) {
        // The hash comes first because a list's own hash maps neighbouring addresses onto few values.
        return List.of(
                Address.hashOfDirection(source, destination),
                source.high(),
                source.low(),
                destination.high(),
                destination.low());
    }
}
