package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Decoder;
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

    private final QpsInCapture allQps = new QpsInCapture();
    private final LongHashSet otherDirections = new LongHashSet();

    /** Open addressing, at most a quarter full. */
    private @Nullable Flow[] slots = new Flow[1024];

    private int shift = Long.SIZE - 10;
    private int size;

    private final int[] likely = new int[Connections.FOUND_AT_ONCE];

    @SuppressWarnings("UnusedVariable") // It keeps the loads from being optimized away.
    private long loaded;

    int size() {
        return size;
    }

    @Nullable
    Flow find(Packet packet) {
        return find(Flow.hashOf(packet));
    }

    /** Brings the flows of some packets into the cache. The loads do not depend on each other, so their misses overlap. */
    void load(Decoder batch, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) {
            likely[i - from] = (int) (Flow.hashOf(batch.packet(i)) >>> shift);
        }
        for (int i = 0; i < to - from; i++) {
            sum += slots[likely[i]] == null ? 0 : 1;
        }
        for (int i = 0; i < to - from; i++) {
            Flow flow = slots[likely[i]];
            sum += flow == null ? 0 : flow.firstResponse() + flow.hash() + (flow.tentative() == null ? 0 : 1);
        }
        loaded += sum;
    }

    @Nullable
    Flow find(Route route, int destinationQp) {
        return find(Flow.hashOf(Address.hashOfDirection(route.source(), route.destination()), destinationQp, 0));
    }

    private @Nullable Flow find(long hash) {
        for (int slot = (int) (hash >>> shift); ; slot = next(slot)) {
            Flow flow = slots[slot];
            if (flow == null || flow.hash() == hash) {
                return flow;
            }
        }
    }

    Route route(Address source, Address destination) {
        Route route = routes.get(List.of(source, destination));
        if (route == null) {
            route = new Route(
                    hosts.computeIfAbsent(source, host -> host),
                    hosts.computeIfAbsent(destination, host -> host),
                    allQps);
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
