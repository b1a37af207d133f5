package io.roce4j.analyzer.internal.notes;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One time that a rule applied, as far as a ladder diagram tells of it. */
public record Occurrence(
        Rule rule,
        Severity severity,
        int connection,
        long frame,
        List<Long> evidence,
        String message,
        Map<String, ?> details) {
    public static Occurrence of(Finding finding) {
        return new Occurrence(
                finding.rule(),
                finding.severity(),
                Objects.requireNonNullElse(finding.connection(), 0),
                finding.frame(),
                finding.evidence(),
                finding.message(),
                finding.details());
    }

    /** A later one, for a rule whose summary says it all. */
    public Occurrence at(long laterFrame) {
        return new Occurrence(rule, severity, connection, laterFrame, List.of(), rule.summary(), details);
    }
}
