package io.roce4j.analyzer;

import io.roce4j.analyzer.internal.findings.Harmless;
import io.roce4j.analyzer.internal.report.Terminal;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Describes the rules and causes, for {@code roce explain} and for the manual's rule list.
 */
public final class RuleManual {
    private RuleManual() {}

    /** One line for each rule. */
    public static void writeList(PrintWriter out) {
        List<List<String>> rows = new ArrayList<>();
        for (Rule rule : Rule.values()) {
            rows.add(List.of(rule.id(), rule.severity().id(), rule.summary()));
        }
        new Terminal(out, false).table("", rows);
        out.flush();
    }

    /**
     * The long answer for a rule or a cause.
     *
     * @throws IllegalArgumentException if there is none with that id; the message suggests some
     */
    public static void writeExplanation(String id, PrintWriter out) {
        Map<String, List<String>> pages = new LinkedHashMap<>();
        for (Rule rule : Rule.values()) {
            pages.put(
                    rule.id(), List.of(severityOf(rule), rule.summary(), rule.explanation() + Harmless.remarkOn(rule)));
        }
        for (Cause cause : Cause.values()) {
            pages.put(cause.id(), List.of("a likely cause", cause.evidence(), cause.advice()));
        }
        String wanted = id.strip().toLowerCase(Locale.ROOT).replace('_', '-');
        List<String> page = pages.get(wanted);
        if (page == null) {
            throw new IllegalArgumentException("there is no rule '" + id + "'" + suggest(wanted, pages.keySet())
                    + "; 'roce explain' lists them all");
        }
        Terminal terminal = new Terminal(out, false);
        terminal.paragraph("", wanted + " (" + page.get(0) + ")");
        for (String paragraph : page.subList(1, page.size())) {
            out.println();
            terminal.paragraph("", paragraph);
        }
        out.flush();
    }

    /** The manual's page of rules and causes. */
    public static void writeMarkdown(PrintWriter out) {
        out.print(
                "# Rules and causes\n\nThis page is the output of `./roce explain --markdown`. [Analyzing](analyzing.md) says what the severities mean.\n");
        for (Severity severity : List.of(Severity.VIOLATION, Severity.ERROR, Severity.WARNING, Severity.NOTE)) {
            out.print("\n## Severity `" + severity.id() + "`\n\n| Rule | Meaning |\n|---|---|\n");
            for (Rule rule : Rule.values()) {
                if (rule.severity() == severity) {
                    String strict = rule.strictSeverity() == severity ? "" : " `--strict` makes it a violation.";
                    out.print("| `" + rule.id() + "` | **" + rule.summary() + "** " + rule.explanation()
                            + Harmless.remarkOn(rule) + strict + " |\n");
                }
            }
        }
        out.print("\n## Likely causes\n\n| Cause | Evidence | What to check |\n|---|---|---|\n");
        for (Cause cause : Cause.values()) {
            out.print("| `" + cause.id() + "` | " + cause.evidence() + " | " + cause.advice() + " |\n");
        }
        out.flush();
    }

    private static String severityOf(Rule rule) {
        return rule.severity().id() + (rule.strictSeverity() == rule.severity() ? "" : "; a violation with --strict");
    }

    private static String suggest(String wanted, Set<String> ids) {
        List<String> words = List.of(wanted.split("-", -1));
        Comparator<String> byShared = Comparator.comparingLong(id -> words.stream()
                .filter(word -> word.length() > 1 && id.contains(word))
                .count());
        String best = Collections.max(ids, byShared);
        return byShared.compare(best, "") > 0 ? " (did you mean '" + best + "'?)" : "";
    }
}
