package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Fabric;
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
import java.util.function.Predicate;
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
        for (int id : ids) {
            if (!byId.containsKey(id)) {
                throw new IllegalArgumentException("the report lists no connection " + id);
            }
        }
        Set<Integer> chosen = new LinkedHashSet<>(ids.isEmpty() ? inSight(report, byId) : ids);
        List<Integer> findings = inTurnByRule(report.findings(), chosen, ids.isEmpty());
        if (ids.isEmpty()) {
            findings.forEach(place -> firstOf(report.findings().get(place)).forEach(chosen::add));
            storage.commands().forEach(command -> chosen.add(command.connection()));
            report.connections().stream()
                    .limit(Limits.CONNECTIONS_WITH_PLOTS)
                    .forEach(connection -> chosen.add(connection.id()));
        }
        return new Choice(
                findings,
                chosen.stream()
                        .flatMap(id -> Stream.ofNullable(byId.get(id)))
                        .limit(Limits.CONNECTIONS_WITH_PLOTS)
                        .toList());
    }

    /** The connections that the first rows of the tables lead to: those of findings, hosts and connections. */
    private static List<Integer> inSight(Report report, Map<Integer, Connection> byId) {
        List<Integer> ids = new ArrayList<>();
        report.findings().stream()
                .limit(Limits.ROWS_IN_SIGHT)
                .flatMap(Choice::firstOf)
                .forEach(ids::add);
        for (Fabric.Host host :
                report.fabric().hosts().stream().limit(Limits.ROWS_IN_SIGHT).toList()) {
            Predicate<Connection> isOfHost =
                    connection -> connection.a().address().equals(host.address())
                            || connection.b().address().equals(host.address());
            // A click on a host opens its first finding, and lists its worst connection first.
            Stream<Connection> withFindings =
                    report.findings().stream().flatMap(finding -> Stream.ofNullable(byId.get(finding.connection())));
            for (Stream<Connection> candidates : List.of(withFindings, report.connections().stream())) {
                candidates.filter(isOfHost).findFirst().ifPresent(connection -> ids.add(connection.id()));
            }
        }
        report.connections().stream().limit(Limits.ROWS_IN_SIGHT).forEach(connection -> ids.add(connection.id()));
        return ids;
    }

    private static Stream<Integer> firstOf(Finding finding) {
        return finding.connectionIds().stream().limit(1);
    }

    /**
     * The first of every rule, those of the preferred connections, then the second of every rule: a thousand findings
     * of one rule must not crowd out the others.
     */
    private static List<Integer> inTurnByRule(List<Finding> findings, Set<Integer> preferred, boolean alsoOthers) {
        record Turn(int place, int round) {}
        Map<Rule, Integer> rounds = new EnumMap<>(Rule.class);
        List<Turn> turns = new ArrayList<>();
        for (int place = 0; place < findings.size(); place++) {
            Finding finding = findings.get(place);
            boolean isPreferred = preferred.contains(finding.connection());
            if (alsoOthers || isPreferred || finding.connection() == null) {
                int round = rounds.merge(finding.rule(), 1, Integer::sum);
                turns.add(new Turn(place, round == 1 ? 0 : isPreferred || place < Limits.ROWS_IN_SIGHT ? 1 : round));
            }
        }
        return turns.stream()
                .sorted(Comparator.comparingInt(Turn::round))
                .limit(Limits.FINDINGS_WITH_LADDERS)
                .map(Turn::place)
                .toList();
    }
}
