package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LatencyTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 64, 65, 66, 67, 68, 69, 5000})
    void percentilesAreExactForFewOperationsAndWithinOnePercentForMany(int count) {
        Random random = new Random(count);
        Wire wire = new Wire();
        long[] nanos = new long[count];
        for (int i = 0; i < count; i++) {
            nanos[i] = 1 + random.nextLong(1L << random.nextInt(1, 34));
            wire.send(i);
            long sent = wire.last().time;
            wire.ack(i, i + 1);
            wire.last().time = sent + nanos[i];
        }
        Arrays.sort(nanos);
        Connection.Latency latency =
                wire.analyze().connections().get(0).a().operations().get(0).latencyMicros();
        double[] reported = {latency.p50(), latency.p90(), latency.p99(), latency.max()};
        int[] percents = {50, 90, 99, 100};
        for (int i = 0; i < percents.length; i++) {
            double exact = nanos[(int) Math.ceil(count * percents[i] / 100.0) - 1] / 1000.0;
            assertThat(reported[i]).as("p%d", percents[i]).isBetween(exact, count <= 64 ? exact : exact * 1.01);
        }
    }
}
