package io.roce4j.cli;

import io.roce4j.analyzer.Severity;
import io.roce4j.run.CheckFinding;
import io.roce4j.run.CheckRule;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code roce run --check}. */
final class CheckOptions {
    @Option(
            names = "--check",
            description =
                    "Name the program's mistakes with the verbs, with their stacks. It then exits with 1 in place of 0.")
    private boolean check;

    @Option(
            names = "--fail-on",
            paramLabel = "SEVERITY",
            description = "The least that counts for that: note, warning or error (default).")
    private @Nullable Severity failOn;

    @Option(
            names = "--ignore",
            paramLabel = "RULE",
            split = ",",
            description = "Leave a rule out. roce explain lists them.")
    private List<String> ignored = new ArrayList<>();

    @Option(names = "--report", paramLabel = "FILE", description = "Write what the check finds as JSON.")
    private @Nullable Path report;

    record Report(int schema, List<CheckFinding> findings) {}

    /** Returns null without {@code --check}. */
    @Nullable
    Set<CheckRule> ignoredRules() {
        if (!check && (failOn != null || report != null || !ignored.isEmpty())) {
            throw new IllegalArgumentException("--fail-on, --ignore and --report need --check");
        }
        return !check
                ? null
                : ignored.stream()
                        .map(id -> CheckRule.byId(id)
                                .orElseThrow(() -> new IllegalArgumentException(
                                        "--ignore: the check has no rule '" + id + "'; roce explain lists them")))
                        .collect(Collectors.toSet());
    }

    /** Writes the report, and returns the exit status. */
    int conclude(List<CheckFinding> findings) throws IOException {
        if (report != null) {
            try (Writer out = OutputFile.text(report)) {
                out.write(Json.of(new Report(1, findings)));
            }
        }
        Severity least = failOn != null ? failOn : Severity.ERROR;
        return findings.stream().anyMatch(finding -> finding.severity().isAtLeast(least))
                ? ExitStatus.FAULT_FOUND
                : ExitStatus.DONE;
    }
}
