package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** The live flows and their routes. Looking up a packet's flow allocates nothing. */
final class FlowTable {
    private static final int MOST_OTHER_DIRECTIONS = 65_536;

    private final Map<List<Address>, Route> routes = new LinkedHashMap<>();
    /** One instance for each, which then stays in the cache. */
    private final Map<Address, Address> hosts = new HashMap<>();

    private final LongHashSet otherDirections = new LongHashSet();

    /** Open addressing, at most a quarter full. */
    private @Nullable Flow[] slots = new Flow[1024];

    private int shift = Long.SIZE - 10;
    private int size;

    int size() {
        return size;
    }

    @Nullable
    Flow find(Packet packet) {
        long hash = Flow.hashOf(packet.directionHash(), packet.destinationQp(), packet.sourceQp());
        for (int slot = (int) (hash >>> shift); ; slot = next(slot)) {
            Flow flow = slots[slot];
            // With the hosts equal, the rest of the hash is a bijection of the two QP numbers.
            if (flow == null || (flow.hash() == hash && flow.carries(packet))) {
                return flow;
            }
        }
    }

    @Nullable
    Flow find(Route route, int destinationQp) {
        long hash = Flow.hashOf(Address.hashOfDirection(route.source(), route.destination()), destinationQp, 0);
        for (int slot = (int) (hash >>> shift); ; slot = next(slot)) {
            Flow flow = slots[slot];
            if (flow == null || (flow.hash() == hash && flow.route() == route)) {
                return flow;
            }
        }
    }

    Route route(Address source, Address destination) {
        Route route = routes.get(List.of(source, destination));
        if (route == null) {
            route = new Route(
                    hosts.computeIfAbsent(source, host -> host), hosts.computeIfAbsent(destination, host -> host));
            routes.put(List.of(source, destination), route);
            routes.put(List.of(destination, source), route.back());
        }
        return route;
    }

    Collection<Route> routes() {
        return routes.values();
    }

    /** Notes an IP packet without a BTH. */
    void noteOtherTraffic(long direction) {
        if (otherDirections.size() < MOST_OTHER_DIRECTIONS) {
            otherDirections.add(direction);
        }
    }

    /** Whether the capture holds any IP packet that went this way, so that replies would have shown too. */
    boolean isInCapture(Route route) {
        return route.firstFrame() != 0
                || otherDirections.contains(Address.hashOfDirection(route.source(), route.destination()));
    }

    void add(Flow flow) {
        if (4 * ++size > slots.length) {
            List<Flow> flows = all();
            slots = new Flow[2 * slots.length];
            shift--;
            flows.forEach(this::place);
        }
        place(flow);
        flow.route().countFlow(1);
    }

    void remove(Flow flow) {
        int slot = (int) (flow.hash() >>> shift);
        while (slots[slot] != flow) {
            slot = next(slot);
        }
        slots[slot] = null;
        // Those behind it may have been pushed there, and would no longer be found.
        for (Flow behind = slots[next(slot)]; behind != null; behind = slots[next(slot)]) {
            slot = next(slot);
            slots[slot] = null;
            place(behind);
        }
        flow.route().countFlow(-1);
        size--;
    }

    void forgetUnusedRoutes() {
        routes.values().removeIf(Route::isUnused);
        hosts.clear();
    }

    List<Flow> all() {
        List<Flow> flows = new ArrayList<>(size);
        for (Flow flow : slots) {
            if (flow != null) {
                flows.add(flow);
            }
        }
        return flows;
    }

    private void place(Flow flow) {
        int slot = (int) (flow.hash() >>> shift);
        while (slots[slot] != null) {
            slot = next(slot);
        }
        slots[slot] = flow;
    }

    private int next(int slot) {
        return (slot + 1) & (slots.length - 1);
    }
}
