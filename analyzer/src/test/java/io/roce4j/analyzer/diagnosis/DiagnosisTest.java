package io.roce4j.analyzer.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Finding;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Holds reports against the faults that were planted. {@code -Ddiagnosis.seeds=10000} gives the long run, and
 * {@code -Ddiagnosis.firstSeed=N -Ddiagnosis.seeds=1} replays one. The captures that were judged wrongly are saved in
 * target/diagnosis.
 */
class DiagnosisTest {
    private static final long FIRST_SEED = Long.getLong("diagnosis.firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("diagnosis.seeds", 400);
    private static final String ROW = "| %-15s | %5s | %11s | %8s | %11s | %5s | %11s |%n";

    private static final class Score {
        int seeds;
        int falseClaims;
        int falselyOk;
        int falseAlarms;
        int shown;
        int right;
    }

    private final StringBuilder mistakes = new StringBuilder();

    @Test
    void theRightHostIsBlamed() throws IOException {
        Map<String, Score> byKind = new TreeMap<>();
        Score all = new Score();
        int mistimed = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Trial trial = Trial.of(seed);
            if (trial != null) {
                mistimed += note(
                        trial,
                        !trial.mistimed().isEmpty(),
                        "wrong time",
                        trial.mistimed().toString());
                if (trial.report().fabric().diagnosis().toString().contains("No host or pair stands out")) {
                    assertThat(trial.report().findings())
                            .as("beside no host standing out, in seed %d", seed)
                            .allMatch(finding -> finding.culprits().isEmpty());
                }
                List<Planted> faults = trial.faults();
                score(
                        trial,
                        all,
                        byKind.computeIfAbsent(
                                faults.isEmpty() ? "none" : faults.size() > 1 ? "two faults" : faults.get(0).kind,
                                kind -> new Score()));
            }
        }
        StringBuilder table = new StringBuilder(
                ROW.formatted("Fault", "Seeds", "False claim", "False OK", "False alarm", "Shown", "Right first"));
        Map<String, Score> rows = new LinkedHashMap<>(byKind);
        rows.put("all", all);
        rows.forEach((kind, score) -> table.append(ROW.formatted(
                kind, score.seeds, score.falseClaims, score.falselyOk, score.falseAlarms, score.shown, score.right)));
        System.out.print(mistakes.append(table));
        assertThat(all.falseClaims).as("false claims").isLessThanOrEqualTo(all.seeds / 1000);
        assertThat(mistimed).as("wrong times").isZero();
        assertThat(all.falselyOk).as("false OKs").isZero();
        assertThat(all.falseAlarms)
                .as("false alarms")
                .isLessThanOrEqualTo(byKind.getOrDefault("none", all).seeds / 1000);
        assertThat(all.shown - all.right)
                .as("faults that do not lead the report")
                .isLessThanOrEqualTo(all.shown / 50);
    }

    /** Two QPs start a few PSNs apart, and the capture has the requests of one and the responses of the other. */
    @Test
    void closePsnsOnOtherPortsProveNoViolation() {
        assertThat(Trial.of(22031).falseClaim()).isEmpty();
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource({
        "301148, a slow sender whose QPs share its link",
        "329983, a slow sender of whose many QPs one has the link to itself",
        "309102, a healthy target that answers many READs at once",
        "309666, replies that queue behind data at several hosts",
        "326020, healthy pauses and no sign of the speed of the link"
    })
    void aRareCaseIsJudgedRight(long seed, String what) {
        Trial trial = Trial.of(seed);
        assertThat(trial.falseClaim()).as(what).isEmpty();
        assertThat(trial.isFalselyOk()).as(what).isFalse();
    }

    private void score(Trial trial, Score... scores) throws IOException {
        Optional<Finding> claim = trial.falseClaim();
        boolean shown = !trial.shown().isEmpty();
        int falseClaim = note(
                trial,
                claim.isPresent(),
                "false claim",
                claim.map(finding -> finding.rule().id() + " " + finding.cause() + " " + finding.culprits() + " "
                                + finding.message())
                        .orElse(""));
        int falselyOk = note(trial, trial.isFalselyOk(), "false OK", "");
        int falseAlarm =
                note(trial, trial.isFalseAlarm(), "false alarm", trial.report().verdict());
        int missed = note(
                trial, shown && !trial.leadsRight(), "missed", trial.report().verdict());
        for (Score score : scores) {
            score.seeds++;
            score.falseClaims += falseClaim;
            score.falselyOk += falselyOk;
            score.falseAlarms += falseAlarm;
            score.shown += shown ? 1 : 0;
            score.right += shown ? 1 - missed : 0;
        }
    }

    private int note(Trial trial, boolean wrong, String mistake, String said) throws IOException {
        if (wrong) {
            mistakes.append("%s: %s: %s%n".formatted(mistake, trial.describe(), said));
        }
        return wrong ? 1 : 0;
    }
}
