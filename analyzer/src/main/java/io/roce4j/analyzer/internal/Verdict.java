package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.fabric.Diagnosis;
import java.util.List;
import java.util.function.ToLongFunction;

/** The sentences that open a report. */
final class Verdict {
    /**
     * Totals over all connections, listed or not.
     *
     * @param withWorst how many have a severity as their worst
     * @param unheard how many wait for a reply that the capture does not show, and are not known to have failed
     */
    record Counts(long connections, ToLongFunction<Severity> withWorst, long unheard, long completedOperations) {}

    private Verdict() {}

    static String of(List<Finding> worstFirst, Counts counts, boolean sawReplies) {
        Finding worst = worstFirst.isEmpty() ? null : worstFirst.get(0);
        if (worst != null && worst.severity() == Severity.WARNING && !Diagnosis.CONCLUSIONS.contains(worst.rule())) {
            // Of many signs of trouble, one with a cause says most.
            worst = worstFirst.stream()
                    .filter(finding -> finding.severity() == Severity.WARNING && finding.cause() != null)
                    .findFirst()
                    .orElse(worst);
        }
        boolean sparse = worstFirst.stream().anyMatch(finding -> finding.rule() == Rule.CAPTURE_SPARSE);
        String partial = sparse ? " Most packets are missing from the capture, so counts and rates are partial." : "";
        List<Finding> limits = worstFirst.stream()
                .filter(finding -> finding.rule() == Rule.CAPTURE_LIMIT)
                .toList();
        partial += limits.isEmpty() ? "" : " A limit of the analyzer cost information: see capture-limit.";
        boolean forgot = limits.stream()
                .anyMatch(limit -> "results".equals(limit.details().get("lost")));
        boolean unconfirmed = forgot || counts.unheard() > 0 || (counts.completedOperations() == 0 && !sawReplies);
        if (worst == null || worst.severity() == Severity.NOTE) {
            boolean dc = worstFirst.stream().anyMatch(finding -> finding.rule() == Rule.DC_TRANSPORT);
            String doubt = dc && counts.unheard() == 0
                    ? "DC packets are not held against their replies."
                    : unheard(counts, forgot);
            return (unconfirmed
                            ? "UNCONFIRMED: no rule was broken, but " + doubt
                            : "OK: no rule was broken and nothing failed.")
                    + partial;
        }
        long affected = counts.withWorst().applyAsLong(worst.severity());
        String where = counts.connections() > 1 && affected > 0 && !Diagnosis.CONCLUSIONS.contains(worst.rule())
                ? " on " + affected + " of " + counts.connections() + " connections"
                : "";
        boolean inDoubt =
                worst.severity() == Severity.WARNING && unconfirmed && counts.connections() + counts.unheard() > 0;
        String opening = switch (worst.severity()) {
            case VIOLATION -> "VIOLATION: the rules were broken";
            case ERROR -> "FAILED: no rule was broken, but work failed";
            default -> inDoubt ? "WARNING: there was trouble" : "WARNING: nothing failed, but there was trouble";
        };
        Cause cause = worst.cause();
        return opening + where + ". Frame " + worst.frame() + ": "
                + (Diagnosis.CONCLUSIONS.contains(worst.rule())
                        ? firstSentence(worst.message())
                        : worst.rule().summary())
                + (cause == null ? "" : " Likely cause: " + cause.id() + ".")
                + (inDoubt ? " Also, " + unheard(counts, forgot) : "")
                + partial;
    }

    private static String unheard(Counts counts, boolean forgot) {
        if (forgot) {
            return "the results of some work were not followed.";
        }
        boolean some = counts.unheard() > 0 && counts.unheard() < counts.connections();
        return "no reply was seen"
                + (some ? " on " + counts.unheard() + " of " + counts.connections() + " connections" : "")
                + ". A capture of both directions that runs for some seconds longer would settle it.";
    }

    private static String firstSentence(String text) {
        return text.contains(". ") ? text.substring(0, text.indexOf(". ") + 1) : text;
    }
}
