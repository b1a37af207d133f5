package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Thresholds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Finds the hosts that send their data in another class than their peers. */
final class ClassRules {
    private ClassRules() {}

    static void check(Hosts hosts, Subjects subjects) {
        Map<Integer, List<Leg>> byTenant = new TreeMap<>();
        for (Leg leg : hosts.firstInClass()) {
            byTenant.computeIfAbsent(leg.source().tenant(), tenant -> new ArrayList<>())
                    .add(leg);
        }
        for (List<Leg> legs : byTenant.values()) {
            Map<Address, Draft> told = new HashMap<>();
            compare(legs, Connection.TrafficClass::dscp, dscp -> "DSCP " + dscp, hosts, subjects, told);
            compare(legs, Connection.TrafficClass::priority, priority -> "priority " + priority, hosts, subjects, told);
            compare(
                    legs,
                    travels -> travels.ecnCapable() ? 1 : 0,
                    capable -> capable == 1 ? "ECN on" : "ECN off",
                    hosts,
                    subjects,
                    told);
        }
    }

    /** {@code told} has a finding for each host, to which what else differs is added. */
    private static void compare(
            List<Leg> legs,
            Function<Connection.TrafficClass, @Nullable Integer> field,
            IntFunction<String> words,
            Hosts hosts,
            Subjects subjects,
            Map<Address, Draft> told) {
        Map<Integer, Set<Address>> users = new TreeMap<>();
        Map<Address, Leg> senders = new LinkedHashMap<>();
        for (Leg leg : legs) {
            Integer value = field.apply(Objects.requireNonNull(leg.side().trafficClass()));
            if (value != null) {
                users.computeIfAbsent(value, unused -> new HashSet<>()).add(leg.source());
                senders.putIfAbsent(leg.source(), leg);
            }
        }
        users.forEach((usual, peers) -> {
            if (peers.size() < Thresholds.PEERS * (senders.size() - peers.size())) {
                return;
            }
            senders.forEach((host, leg) -> {
                if (!peers.contains(host)) {
                    String own = words.apply(Objects.requireNonNull(
                            field.apply(Objects.requireNonNull(leg.side().trafficClass()))));
                    Draft earlier = told.get(host);
                    if (earlier != null) {
                        earlier.append("It also has %s, and they have %s.", own, words.apply(usual));
                        return;
                    }
                    hosts.of(host).named.add(Rule.TRAFFIC_CLASS_DIFFERS);
                    told.put(
                            host,
                            subjects.of(hosts.of(host))
                                    .raise(
                                            Rule.TRAFFIC_CLASS_DIFFERS,
                                            leg.sent().active().frame(),
                                            "%s sends with %s, and %d other hosts with %s.",
                                            host.label(),
                                            own,
                                            peers.size(),
                                            words.apply(usual))
                                    .at(leg.sent().active().from())
                                    .blame(host)
                                    .detail("host", host.toString())
                                    .total(
                                            Ranking.TIME_LOST,
                                            hosts.of(host).outbound.stream()
                                                    .mapToLong(Leg::retryMicros)
                                                    .sum()));
                    Leg.name(
                            Objects.requireNonNull(told.get(host)),
                            hosts.of(host).outbound.stream()
                                    .filter(each -> each.sent().bytes() > 0));
                }
            });
        });
    }
}
