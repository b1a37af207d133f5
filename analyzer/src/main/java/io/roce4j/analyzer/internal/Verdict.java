package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.fabric.Ranking;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The sentences that open a report. */
final class Verdict {
    /**
     * Totals over all connections, listed or not.
     *
     * @param withWorst how many have a severity as their worst
     * @param unheard how many wait for a reply that the capture does not show, and are not known to have failed
     */
    record Counts(
            long connections,
            ToLongFunction<Severity> withWorst,
            long unheard,
            long completedOperations,
            long unfinishedOperations) {}

    private Verdict() {}

    static String of(List<Finding> worstFirst, Counts counts, boolean sawReplies) {
        Finding worst = worstFirst.isEmpty() ? null : worstFirst.get(0);
        String doubt = doubt(worstFirst, counts, sawReplies);
        String partial = (first(worstFirst, Rule.CAPTURE_SPARSE) == null
                        ? ""
                        : " Most packets are missing from the capture, so counts and rates are partial.")
                + (first(worstFirst, Rule.CAPTURE_LIMIT) == null
                        ? ""
                        : " A limit of the analyzer cost information: see capture-limit.");
        if (worst == null || worst.severity() == Severity.NOTE) {
            return (doubt != null
                            ? "UNCONFIRMED: no rule was broken, but " + doubt
                            : "OK: no rule was broken and nothing failed.")
                    + partial;
        }
        long affected = counts.withWorst().applyAsLong(worst.severity());
        String where = counts.connections() > 1 && affected > 0 && !Ranking.concludes(worst)
                ? " on " + affected + " of " + counts.connections() + " connections"
                : "";
        boolean inDoubt =
                worst.severity() == Severity.WARNING && doubt != null && counts.connections() + counts.unheard() > 0;
        String opening = switch (worst.severity()) {
            case VIOLATION -> "VIOLATION: the rules were broken";
            case ERROR -> "FAILED: no rule was broken, but work failed";
            default -> inDoubt ? "WARNING: there was trouble" : "WARNING: nothing failed, but there was trouble";
        };
        Cause cause = worst.cause();
        return opening + where + ". Frame " + worst.frame() + ": "
                + (Ranking.concludes(worst)
                        ? firstSentence(worst.message())
                        : worst.rule().summary())
                + (cause == null ? "" : " Likely cause: " + cause.id() + ".")
                + (worst.culprits().isEmpty() ? "" : " At fault: " + String.join(", ", worst.culprits()) + ".")
                + (inDoubt ? " Also, " + doubt : "")
                + partial;
    }

    /** Why the capture does not show that all work succeeded; null if it does. */
    private static @Nullable String doubt(List<Finding> findings, Counts counts, boolean sawReplies) {
        if (findings.stream()
                .anyMatch(finding -> finding.rule() == Rule.CAPTURE_LIMIT
                        && "results".equals(finding.details().get("lost")))) {
            return "the results of some work were not followed.";
        }
        Finding waiting = first(findings, Rule.STILL_WAITING);
        if (waiting != null) {
            return "work is still waiting. " + firstSentence(waiting.message());
        }
        if (findings.stream()
                .anyMatch(finding ->
                        Rule.COMMAND_UNFINISHED.id().equals(finding.details().get("suspected")))) {
            return "a command has no completion in the capture.";
        }
        boolean nothingSucceeded =
                counts.completedOperations() == 0 && (!sawReplies || counts.unfinishedOperations() > 0);
        if (counts.unheard() == 0 && nothingSucceeded && first(findings, Rule.DC_TRANSPORT) != null) {
            return "DC packets are not held against their replies.";
        }
        if (counts.unheard() > 0 || nothingSucceeded) {
            boolean some = counts.unheard() > 0 && counts.unheard() < counts.connections();
            return "no reply was seen"
                    + (some ? " on " + counts.unheard() + " of " + counts.connections() + " connections" : "")
                    + ". A capture of both directions that runs for some seconds longer would settle it.";
        }
        return first(findings, Rule.RESULTS_UNSEEN) == null ? null : "the results of some commands were not seen.";
    }

    private static @Nullable Finding first(List<Finding> findings, Rule rule) {
        return findings.stream()
                .filter(finding -> finding.rule() == rule)
                .findFirst()
                .orElse(null);
    }

    private static String firstSentence(String text) {
        return text.contains(". ") ? text.substring(0, text.indexOf(". ") + 1) : text;
    }
}
