package io.roce4j.analyzer.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.compare.Comparison;
import io.roce4j.analyzer.compare.Run;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * Compares runs of one job, each with its own QPs, timing and blind spots. {@code -Dcompare.seeds=1000} gives the long
 * run, and {@code -Dcompare.firstSeed=N -Dcompare.seeds=1} replays one.
 */
class CompareRunsTest {
    private static final long FIRST_SEED = Long.getLong("compare.firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("compare.seeds", 100);
    private static final String ALL = "all faults of a host";
    private static final String SHOWN = "those that the view shows";

    private enum Outcome {
        RIGHT,
        /** Both ends of a route, one of them at fault. */
        ONE_OF_TWO,
        NO_HOST,
        WRONG
    }

    private final Map<String, int[]> outcomes = new TreeMap<>();
    private final List<String> mistakes = new ArrayList<>();

    @Test
    void healthyRunsAreTheSameAndAFaultyHostIsNamed() {
        int pairs = 0;
        int noisy = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Trial good = Trial.ofRun(seed, 0, 0);
            Trial again = Trial.ofRun(seed, 1, 0);
            Trial bad = Trial.ofRun(seed, 2, 1);
            if (good != null && again != null && bad != null) {
                Run before = Run.of(good.report());
                Comparison healthy = Comparison.of(before, Run.of(again.report()));
                pairs++;
                if (healthy.changes().size()
                                + healthy.newFindings().size()
                                + healthy.goneFindings().size()
                        > 0) {
                    noisy++;
                    mistakes.add("noise: seed %d %s %s".formatted(seed, good.seen().view, healthy));
                }
                score(bad, Comparison.of(before, Run.of(bad.report())));
            }
        }
        mistakes.forEach(System.out::println);
        System.out.printf(
                "healthy pairs with a change: %d of %d%n%-26s %s%n", noisy, pairs, "", List.of(Outcome.values()));
        outcomes.forEach((kind, counts) -> System.out.printf("%-26s %s%n", kind, Arrays.toString(counts)));
        int shown = Arrays.stream(outcomes.get(SHOWN)).sum();
        assertThat(noisy).as("healthy pairs with a change").isLessThanOrEqualTo(pairs / 100);
        assertThat(shown - outcomes.get(SHOWN)[Outcome.RIGHT.ordinal()])
                .as("hosts that were missed")
                .isLessThanOrEqualTo(shown / 50);
        assertThat(outcomes.get(ALL)[Outcome.WRONG.ordinal()])
                .as("innocent hosts")
                .isLessThanOrEqualTo(pairs / 200);
    }

    private void score(Trial bad, Comparison comparison) {
        Planted fault = bad.faults().get(0);
        boolean hasHost = !fault.culprits.isEmpty() || fault.doer != null;
        List<String> named = comparison.culprits().isEmpty() && hasHost ? comparison.between() : comparison.culprits();
        long right = named.stream()
                .filter(host -> fault.isOf(host) || (fault.doer != null && fault.doer.address.equals(host)))
                .count();
        Outcome outcome = named.isEmpty()
                ? Outcome.NO_HOST
                : right == named.size() ? Outcome.RIGHT : right > 0 ? Outcome.ONE_OF_TWO : Outcome.WRONG;
        boolean shown = hasHost && !bad.shown().isEmpty();
        List<String> rows = !hasHost
                ? List.of("faults of no host")
                : shown ? List.of(fault.kind, ALL, SHOWN) : List.of(fault.kind, ALL);
        for (String row : rows) {
            outcomes.computeIfAbsent(row, unused -> new int[Outcome.values().length])[outcome.ordinal()]++;
        }
        if (outcome == Outcome.WRONG || (shown && outcome != Outcome.RIGHT)) {
            mistakes.add("%s: seed %d %s %s: %s"
                    .formatted(outcome, bad.seed(), fault, bad.seen().view, comparison.verdict()));
        }
    }
}
