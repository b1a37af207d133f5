package io.roce4j.run.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ExtentsTest {
    @Test
    void agreesWithASetOfSingleAddresses() {
        for (int seed = 0; seed < 200; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Extents extents = new Extents();
            BitSet truth = new BitSet();
            for (int step = 0; step < 40; step++) {
                int start = random.nextInt(300);
                int end = start + 1 + random.nextInt(20);
                int first = truth.nextSetBit(start);
                assertThat(extents.firstIn(start, end)).as("seed %d", seed).isEqualTo(first < end ? first : -1);
                extents.add(start, end);
                truth.set(start, end);
            }
        }
    }
}
