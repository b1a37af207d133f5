package io.roce4j.analyzer.internal.report;

import io.roce4j.analyzer.compare.Comparison;
import io.roce4j.analyzer.compare.Comparison.Change;
import io.roce4j.analyzer.compare.Comparison.Trouble;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.spent.Use;
import java.util.ArrayList;
import java.util.List;

/** The text of a comparison: the verdict, the changes, the findings, and what was not compared. */
public final class ComparisonLayout {
    private static final int MOST_CHANGES = 12;
    private static final int MOST_FINDINGS = 4;

    private ComparisonLayout() {}

    public static void write(Terminal out, Comparison comparison, boolean all) {
        out.paragraph("", comparison.verdict());
        List<Change> changes = comparison.changes();
        if (!changes.isEmpty()) {
            List<List<String>> rows = new ArrayList<>(List.of(List.of("Changes", "good", "bad", "")));
            changes.stream().limit(all ? Long.MAX_VALUE : MOST_CHANGES).forEach(change -> rows.add(rowOf(change)));
            out.blankLine();
            out.table("", rows);
            out.more(changes.size() - (rows.size() - 1), "change");
            if (comparison.goodTime() != null && comparison.badTime() != null) {
                out.blankLine();
                out.paragraph("", "Time, good: " + Use.describe(comparison.goodTime()));
                out.paragraph("", "Time, bad:  " + Use.describe(comparison.badTime()));
            }
        }
        write(out, "New findings", comparison.newFindings(), all);
        write(out, "Findings that are gone", comparison.goneFindings(), all);
        if (!comparison.remarks().isEmpty()) {
            out.blankLine();
            comparison.remarks().forEach(remark -> out.paragraph("", remark));
        }
    }

    private static List<String> rowOf(Change change) {
        Double factor = change.factor();
        String way = change.worse() == null ? "" : change.worse() ? "worse" : "better";
        // A factor from or to nothing only ranks the change.
        boolean fromNothing = Double.valueOf(0).equals(change.goodValue())
                || Double.valueOf(0).equals(change.badValue());
        return List.of(
                "  " + change.subject(),
                change.good(),
                change.bad(),
                factor == null || fromNothing ? way : Words.rounded(factor) + "x " + way);
    }

    private static void write(Terminal out, String title, List<Trouble> troubles, boolean all) {
        if (troubles.isEmpty()) {
            return;
        }
        out.blankLine();
        out.line(title);
        List<Trouble> shown = troubles.subList(0, all ? troubles.size() : Math.min(MOST_FINDINGS, troubles.size()));
        for (Trouble trouble : shown) {
            out.line("  " + trouble.severity().id() + " " + trouble.rule()
                    + (trouble.cause() == null ? "" : " (" + trouble.cause() + ")")
                    + (trouble.count() == 1 ? ", frame " : ", " + trouble.count() + " times from frame ")
                    + trouble.frame());
            out.paragraph("    ", trouble.message());
        }
        out.more(troubles.size() - shown.size(), "finding");
    }
}
