package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Severity;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The one sentence that opens a report. */
final class Verdict {
    private Verdict() {}

    static String of(List<Finding> worstFirst, long connections) {
        Finding worst = worstFirst.isEmpty() ? null : worstFirst.get(0);
        if (worst == null || worst.severity() == Severity.NOTE) {
            return "OK: no rule was broken and nothing failed.";
        }
        Set<Integer> affected = new HashSet<>();
        for (Finding finding : worstFirst) {
            if (finding.severity() == worst.severity() && finding.connection() != null) {
                affected.add(finding.connection());
            }
        }
        String where = connections > 1 && !affected.isEmpty()
                ? " on " + affected.size() + " of " + connections + " connections"
                : "";
        String opening = switch (worst.severity()) {
            case VIOLATION -> "VIOLATION: the rules were broken";
            case ERROR -> "FAILED: no rule was broken, but work failed";
            default -> "WARNING: nothing failed, but there was trouble";
        };
        Cause cause = worst.cause();
        return opening + where + ". Frame " + worst.frame() + ": "
                + worst.rule().summary() + (cause == null ? "" : " Likely cause: " + cause.id() + ".");
    }
}
