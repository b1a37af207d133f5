package io.roce4j.analyzer.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.Extract;
import io.roce4j.analyzer.Extracts;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** In a fabric, much of what a finding rests on lies outside its own connection. */
class ExtractedFabricTest {
    private static final long FIRST_SEED = Long.getLong("extract.firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("extract.seeds", 60);

    @Test
    void theFirstFindingOfEachRuleIsFoundAgainInItsAnonymousExtract() throws IOException {
        List<String> mistakes = new ArrayList<>();
        int tried = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Trial trial = Trial.of(seed);
            List<Finding> findings = trial == null ? List.of() : trial.report().findings();
            byte[] file = findings.isEmpty() ? new byte[0] : Extracts.pcapng(trial.frames());
            Set<Rule> rules = EnumSet.noneOf(Rule.class);
            for (int i = 0; i < findings.size(); i++) {
                if (rules.add(findings.get(i).rule())) {
                    tried++;
                    String mistake = mistakeIn(file, findings, i + 1);
                    if (!mistake.isEmpty()) {
                        mistakes.add("seed " + seed + ", finding " + (i + 1) + ": " + mistake);
                    }
                }
            }
        }
        System.out.println(mistakes.size() + " of " + tried + " findings were not found again");
        assertThat(tried).isGreaterThan(SEEDS / 2);
        assertThat(mistakes).isEmpty();
    }

    private static String mistakeIn(byte[] file, List<Finding> findings, int number) throws IOException {
        Finding finding = findings.get(number - 1);
        Extracts.Result result = Extracts.cut(
                file,
                new AnalyzerOptions(),
                (extract, report) -> (Extract.mayNeedPayload(report, finding)
                                ? extract
                                : extract.anonymize(Extracts.anonymizer()))
                        .finding(report, number));
        Report again = Extracts.analyze(result.file(), new AnalyzerOptions());
        boolean found = again.findings().stream()
                .anyMatch(each -> each.rule() == finding.rule() && each.cause() == finding.cause());
        boolean accuses = again.findings().stream()
                .anyMatch(each -> each.severity() == Severity.VIOLATION
                        && findings.stream().noneMatch(before -> before.rule() == each.rule()));
        return found && !accuses
                ? ""
                : finding.rule() + " " + finding.cause() + " " + finding.message() + " became "
                        + again.findings().stream()
                                .map(each -> each.rule() + " " + each.cause())
                                .distinct()
                                .toList();
    }
}
