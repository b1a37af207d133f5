package io.roce4j.analyzer.internal.ends;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** How much later the other end's clock shows a packet, from a sample that is chosen alike at both ends. */
final class Delays {
    private static final int MOST_SAMPLED = 100_000;

    private static final class Sample {
        private final int direction;
        private int surplusHere;
        private long here = Long.MIN_VALUE;
        private long there = Long.MIN_VALUE;

        Sample(int direction) {
            this.direction = direction;
        }
    }

    private final Map<Long, Sample> samples = new HashMap<>();

    /** An identity is sampled if it starts with this many zeros. */
    private int rarity;

    void note(long identity, int direction, long time, boolean here) {
        if (Long.numberOfLeadingZeros(identity) < rarity) {
            return;
        }
        Sample sample = samples.computeIfAbsent(identity, unused -> new Sample(direction));
        sample.surplusHere += here ? 1 : -1;
        if (here) {
            sample.here = time;
        } else {
            sample.there = time;
        }
        if (samples.size() > MOST_SAMPLED) {
            rarity++;
            samples.keySet().removeIf(key -> Long.numberOfLeadingZeros(key) < rarity);
        }
    }

    /** The median for each direction that has a packet in both captures. */
    Map<Integer, Long> byDirection() {
        return samples.values().stream()
                .filter(sample -> sample.here != Long.MIN_VALUE && sample.there != Long.MIN_VALUE)
                .collect(Collectors.groupingBy(
                        sample -> sample.direction, Collectors.collectingAndThen(Collectors.toList(), Delays::median)));
    }

    /** Packets that the two saw equally often are the better witnesses. */
    private static long median(List<Sample> all) {
        boolean anyEven = all.stream().anyMatch(sample -> sample.surplusHere == 0);
        long[] delays = all.stream()
                .filter(sample -> sample.surplusHere == 0 || !anyEven)
                .mapToLong(sample -> sample.there - sample.here)
                .sorted()
                .toArray();
        return delays[delays.length / 2];
    }
}
