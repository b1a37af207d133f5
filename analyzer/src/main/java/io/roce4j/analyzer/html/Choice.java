package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What is worth drawing, in the order in which it gets room.
 *
 * @param findings places in the report's list
 */
record Choice(List<Integer> findings, List<Connection> connections) {
    /** With ids, takes those connections and their findings alone. */
    static Choice of(Report report, StorageCommands storage, List<Integer> ids) {
        Map<Integer, Connection> byId = new HashMap<>();
        report.connections().forEach(connection -> byId.put(connection.id(), connection));
        Set<Connection> connections = new LinkedHashSet<>();
        for (int id : ids) {
            Connection connection = byId.get(id);
            if (connection == null) {
                throw new IllegalArgumentException("the report lists no connection " + id);
            }
            connections.add(connection);
        }
        List<Integer> findings = inTurnByRule(report.findings(), ids);
        findings.stream()
                .flatMap(place ->
                        Stream.ofNullable(byId.get(report.findings().get(place).connection())))
                .forEach(connections::add);
        if (ids.isEmpty()) {
            storage.commands().stream()
                    .flatMap(command -> Stream.ofNullable(byId.get(command.connection())))
                    .forEach(connections::add);
            connections.addAll(report.connections().subList(0, Math.min(byId.size(), Limits.CONNECTIONS_WITH_PLOTS)));
        }
        return new Choice(
                findings,
                connections.stream().limit(Limits.CONNECTIONS_WITH_PLOTS).toList());
    }

    /** The first of every rule, then the second: a thousand findings of one rule must not crowd out the others. */
    private static List<Integer> inTurnByRule(List<Finding> findings, List<Integer> ids) {
        record Turn(int place, int round) {}
        Map<Rule, Integer> rounds = new EnumMap<>(Rule.class);
        List<Turn> turns = new ArrayList<>();
        for (int place = 0; place < findings.size(); place++) {
            Integer connection = findings.get(place).connection();
            if (ids.isEmpty() || connection == null || ids.contains(connection)) {
                turns.add(new Turn(place, rounds.merge(findings.get(place).rule(), 1, Integer::sum)));
            }
        }
        return turns.stream()
                .sorted(Comparator.comparingInt(Turn::round))
                .limit(Limits.FINDINGS_WITH_LADDERS)
                .map(Turn::place)
                .toList();
    }
}
