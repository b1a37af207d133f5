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
        Trial trial = flow.trial();
        if (trial != null && flow.life().hasRequests()) {
            List<Flow> flows = byRoute.computeIfAbsent(flow.route(), unused -> new ArrayList<>(2));
            trial.moveTo(flows.size());
            flows.add(flow);
        }
    }

    void remove(Flow flow) {
        Trial trial = flow.trial();
        List<Flow> flows = on(flow.route());
        int index = trial == null ? -1 : trial.index();
        if (trial == null || index < 0 || index >= flows.size() || flows.get(index) != flow) {
            return;
        }
        Flow last = flows.remove(flows.size() - 1);
        if (last != flow) {
            flows.set(index, last);
            Objects.requireNonNull(last.trial()).moveTo(index);
        }
        trial.moveTo(-1);
        if (flows.isEmpty()) {
            byRoute.remove(flow.route());
        }
    }
}
