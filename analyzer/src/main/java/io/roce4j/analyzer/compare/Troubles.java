package io.roce4j.analyzer.compare;

import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.compare.Comparison.Trouble;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The findings of one run, with those that differ only in their connection as one. Notes are left out. */
final class Troubles {
    /** @param hosts the culprits, or else the ends of a connection that failed */
    private record Key(String rule, @Nullable String cause, List<String> hosts) {}

    private final Map<Key, Trouble> all = new LinkedHashMap<>();
    private final Map<String, Set<String>> hostsByRule = new HashMap<>();
    private final Set<String> hosts;

    Troubles(Run run) {
        hosts = run.hosts;
        Map<Integer, List<String>> ends = new HashMap<>();
        run.report
                .connections()
                .forEach(each -> ends.put(
                        each.id(),
                        Stream.of(each.a().address(), each.b().address())
                                .sorted()
                                .distinct()
                                .toList()));
        for (SavedReport.Finding finding : run.report.findings()) {
            if (finding.severity() != Severity.NOTE) {
                List<String> culprits = culpritsOf(finding, run.report);
                List<String> between = ends.getOrDefault(finding.connection(), List.of());
                boolean failed = culprits.isEmpty() && finding.severity() != Severity.WARNING;
                Key key = new Key(finding.rule(), finding.cause(), failed ? between : culprits);
                Set<String> named = hostsByRule.computeIfAbsent(finding.rule(), unused -> new HashSet<>());
                named.addAll(culprits);
                // An earlier release named no culprits, so either end may have been it.
                named.addAll(failed || finding.culprits() == null ? between : List.of());
                all.merge(
                        key,
                        new Trouble(
                                finding.rule(),
                                finding.severity(),
                                finding.cause(),
                                culprits,
                                between,
                                finding.count(),
                                finding.frame(),
                                finding.message()),
                        (first, next) -> new Trouble(
                                first.rule(),
                                first.severity(),
                                first.cause(),
                                first.culprits(),
                                first.between().equals(next.between()) ? first.between() : List.of(),
                                first.count() + next.count(),
                                first.frame(),
                                first.message()));
            }
        }
    }

    /** Before findings had culprits, the hosts listed the findings about the fabric that pointed at them. */
    private static List<String> culpritsOf(SavedReport.Finding finding, SavedReport report) {
        if (finding.culprits() != null) {
            return finding.culprits();
        }
        return report.fabric() == null || finding.connection() != null
                ? List.of()
                : report.fabric().hosts().stream()
                        .filter(host -> host.named().contains(finding.rule()))
                        .map(SavedReport.Host::address)
                        .toList();
    }

    /** Those whose rule the other run lacks, or has only for other hosts although it has theirs. The worst first. */
    List<Trouble> missingFrom(Troubles other) {
        List<Trouble> missing = new ArrayList<>();
        all.forEach((key, trouble) -> {
            Set<String> named = other.hostsByRule.get(key.rule());
            if (named == null
                    || (!named.isEmpty()
                            && key.hosts().stream()
                                    .anyMatch(host -> !named.contains(host) && other.hosts.contains(host)))) {
                missing.add(trouble);
            }
        });
        return List.copyOf(missing);
    }
}
