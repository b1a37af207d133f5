package io.roce4j.analyzer.internal.pairing;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Flows that have sent requests and whose pairing is not settled, by route. */
final class Candidates {
    private final Map<Route, List<Flow>> byRoute = new HashMap<>();

    List<Flow> on(Route route) {
        return byRoute.getOrDefault(route, List.of());
    }

    void add(Flow flow) {
        TentativePairing tentative = flow.tentative();
        if (tentative != null && flow.hasRequests()) {
            List<Flow> flows = byRoute.computeIfAbsent(flow.route(), unused -> new ArrayList<>(2));
            tentative.moveTo(flows.size());
            flows.add(flow);
        }
    }

    void remove(Flow flow) {
        TentativePairing tentative = flow.tentative();
        List<Flow> flows = on(flow.route());
        int index = tentative == null ? -1 : tentative.index();
        if (tentative == null || index < 0 || index >= flows.size() || flows.get(index) != flow) {
            return;
        }
        Flow last = flows.remove(flows.size() - 1);
        if (last != flow) {
            flows.set(index, last);
            Objects.requireNonNull(last.tentative()).moveTo(index);
        }
        tentative.moveTo(-1);
        if (flows.isEmpty()) {
            byRoute.remove(flow.route());
        }
    }
}
