package io.roce4j.probe.internal.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShrinkerTest {
    @Test
    void keepsOnlyTheStepsThatTheFailureNeeds() {
        List<Integer> needed = List.of(3, 500, 501, 1700);

        List<Integer> shrunk = Shrinker.shrink(
                IntStream.range(0, 2000).boxed().toList(),
                steps -> steps.containsAll(needed) ? steps.indexOf(1700) + 1 : -1,
                () -> false);

        assertThat(shrunk).isEqualTo(needed);
    }
}
