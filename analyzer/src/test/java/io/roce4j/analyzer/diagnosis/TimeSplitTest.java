package io.roce4j.analyzer.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.TimeReport;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.spent.Use;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds the split of time against the true one. {@code -Dtime.seeds=1000} gives the long run, and
 * {@code -Dtime.firstSeed=N -Dtime.seeds=1} replays one.
 */
class TimeSplitTest {
    private static final long FIRST_SEED = Long.getLong("time.firstSeed", 0);
    private static final int SEEDS = Integer.getInteger("time.seeds", 120);
    private static final double TOLERANCE = 0.05;
    private static final Set<Use> TROUBLE = EnumSet.of(Use.RECOVERING, Use.NO_RECEIVE, Use.PAUSED);
    private static final View WHOLE = new View(View.Blindness.NONE, 0, -1, true);

    /** The largest error of any part, for each split that was judged. */
    private static final class Errors {
        private final String name;
        private final List<Double> errors = new ArrayList<>();
        private final Set<Long> seeds = new TreeSet<>();

        Errors(String name) {
            this.name = name;
        }

        void add(long seed, double error) {
            errors.add(error);
            if (error > TOLERANCE) {
                seeds.add(seed);
            }
        }

        void areWithinTolerance(double leastShare) {
            long within = errors.stream().filter(error -> error <= TOLERANCE).count();
            double mean = errors.stream().mapToDouble(error -> error).average().orElseThrow();
            System.out.printf(
                    "%s: %d of %d within 5 points, mean error %.2f%n", name, within, errors.size(), 100 * mean);
            assertThat((double) within / errors.size())
                    .as("%s; off in seeds %s", name, seeds)
                    .isGreaterThanOrEqualTo(leastShare);
        }
    }

    @Test
    void aWholeViewGivesTheTrueSplit() {
        Errors ofCaptures = new Errors("captures");
        Errors ofHosts = new Errors("hosts");
        Errors ofTrouble = new Errors("hosts, loss and receives and pauses alone");
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Trial trial = Trial.of(seed, view -> WHOLE);
            Map<String, long[]> truth = truthOf(trial);
            ofCaptures.add(seed, error(trial.report().time().split(), truth.get(""), Use.ALL));
            for (Fabric.Host host : trial.report().fabric().hosts()) {
                if (host.time() != null) {
                    ofHosts.add(seed, error(host.time(), truth.get(host.address()), Use.ALL));
                    ofTrouble.add(seed, error(host.time(), truth.get(host.address()), TROUBLE));
                }
            }
        }
        ofCaptures.areWithinTolerance(0.85);
        ofHosts.areWithinTolerance(0.9);
        ofTrouble.areWithinTolerance(0.97);
    }

    @Test
    void noViewBlamesAHealthyNetworkOrClearsOneThatCostMostOfTheTime() {
        List<String> wrong = new ArrayList<>();
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Trial trial = Trial.of(seed);
            if (trial == null) {
                continue;
            }
            TimeReport time = trial.report().time();
            long[] truth = truthOf(trial).get("");
            double network = (double) (truth[Use.RECOVERING.ordinal()] + truth[Use.PAUSED.ordinal()])
                    / Arrays.stream(truth).sum();
            View view = trial.seen().view;
            // A view that has only a part of the time may have missed the trouble.
            boolean allTheTime = view.blindness().compareTo(View.Blindness.ECMP_HALVES) < 0;
            if (time.limit().equals("network")
                    ? network == 0
                    : !time.limit().equals("unknown") && (!view.clock() || (network > 0.5 && allTheTime))) {
                wrong.add("seed %d %s %s: %s".formatted(seed, trial.faults(), view, time.answer()));
            }
        }
        System.out.printf("wrong answers: %d of %d%n%s%n", wrong.size(), SEEDS, String.join("\n", wrong));
        assertThat(wrong).hasSizeLessThanOrEqualTo(SEEDS / 50);
    }

    @ParameterizedTest
    @ValueSource(longs = {1041, 1059, 1097, 1295, 1369, 1489})
    void timeoutsBeforeTheCapturePointAreNotBlamedOnThePrograms(long seed) {
        Trial trial = Trial.of(seed, view -> WHOLE);
        long[] truth = truthOf(trial).get("");
        assertThat(truth[Use.RECOVERING.ordinal()])
                .isGreaterThan(Arrays.stream(truth).sum() / 3);
        assertThat(trial.report().time().answer()).startsWith("Maybe").contains("ACK timeout");
    }

    /** By host, and for all under the empty name. */
    private static Map<String, long[]> truthOf(Trial trial) {
        Map<String, long[]> truth = new HashMap<>();
        for (Qp qp : trial.seen().network.qps) {
            long[] own = TrueTime.of(qp);
            for (String name : List.of("", qp.host.address)) {
                long[] sums = truth.computeIfAbsent(name, unused -> new long[own.length]);
                Arrays.setAll(sums, i -> sums[i] + own[i]);
            }
        }
        return truth;
    }

    private static double error(TimeSplit split, long[] truth, Collection<Use> uses) {
        double total = Arrays.stream(truth).sum();
        return uses.stream()
                .mapToDouble(use -> Math.abs(use.shareOf(split) - truth[use.ordinal()] / total))
                .max()
                .orElseThrow();
    }
}
