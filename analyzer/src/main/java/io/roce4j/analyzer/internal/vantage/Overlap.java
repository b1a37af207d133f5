package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.internal.vantage.Survey.Sample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The sampled packets that two captures share, and what they say of the two clocks. */
final class Overlap {
    private static final int LEAST_EACH_WAY = 4;
    private static final int MORE_THAN_A_RETRY = 64;
    private static final int LEAST_SHARE = 4;

    /** Over a shorter time, changes in queueing would pass for drift. */
    private static final long LEAST_NANOS_FOR_DRIFT = 500_000_000;

    private static final double MOST_DRIFT = 1e-3;

    private record Twin(Sample one, Sample other) {
        long delay() {
            return other.time() - one.time();
        }
    }

    final Survey one;
    final Survey other;
    private final List<Twin> twins = new ArrayList<>();

    /** The directions of the pair of hosts that shows the clocks best, each in order of time. */
    private List<List<Twin>> ways = List.of();

    Overlap(Survey one, Survey other) {
        this.one = one;
        this.other = other;
    }

    void add(Sample ofOne, Sample ofOther) {
        twins.add(new Twin(ofOne, ofOther));
    }

    /** Ends the adding. */
    Overlap close() {
        if (twins.stream().anyMatch(twin -> twin.one.unique() && twin.other.unique())) {
            twins.removeIf(twin -> !twin.one.unique() || !twin.other.unique());
        }
        twins.sort(Comparator.comparingLong(twin -> twin.one.time()));
        ways = twins.stream()
                .collect(Collectors.groupingBy(
                        twin -> twin.one.hosts(), Collectors.groupingBy(twin -> twin.one.forward())))
                .values()
                .stream()
                .map(byWay -> List.copyOf(byWay.values()))
                .max(Comparator.comparingLong(Overlap::strengthOf))
                .orElseThrow();
        return this;
    }

    /** Two directions show the clocks better than any number of packets in one. */
    long strength() {
        return strengthOf(ways);
    }

    private static long strengthOf(Collection<List<Twin>> ways) {
        return ((long) ways.size() << Integer.SIZE)
                + ways.stream().mapToInt(List::size).min().orElse(0);
    }

    /** Files that follow each other also share a few packets: those that were resent. */
    boolean showsSameTraffic() {
        boolean atOnce = one.first < other.last && other.first < one.last;
        long hosts = ways.get(0).get(0).one.hosts();
        int shared = ways.stream().mapToInt(List::size).sum();
        boolean muchInCommon = ways.size() == 2
                && (shared >= MORE_THAN_A_RETRY || ways.stream().allMatch(way -> way.size() >= LEAST_EACH_WAY))
                && shared >= Math.min(one.comparableWith(other, hosts), other.comparableWith(one, hosts)) / LEAST_SHARE;
        return twins.size() >= 2 && (atOnce || muchInCommon);
    }

    /** The clock of one of the two, given that of the other. */
    Clock clockOf(Survey wanted, Clock known) {
        double drift = ways.stream().mapToDouble(Overlap::driftOf).average().orElseThrow();
        long time = ways.get(0).get(0).one.time();
        // The path's delay adds to the one direction what it takes from the other.
        long lead = ways.stream()
                .mapToLong(way -> median(way, time, drift) / ways.size())
                .sum();
        return wanted.equals(other)
                ? new Clock(time + lead, time + lead - known.toReference(time), known.drift() + drift, false)
                : new Clock(time, time - known.toReference(time + lead), known.drift() - drift, false);
    }

    /** The median slope between the packets of the first half and those of the second. */
    private static double driftOf(List<Twin> way) {
        int half = way.size() / 2;
        double[] slopes = new double[half];
        for (int i = 0; i < half; i++) {
            long elapsed = way.get(half + i).one.time() - way.get(i).one.time();
            slopes[i] = elapsed < LEAST_NANOS_FOR_DRIFT
                    ? 0
                    : (double) (way.get(half + i).delay() - way.get(i).delay()) / elapsed;
        }
        Arrays.sort(slopes);
        return half < 2 || Math.abs(slopes[half / 2]) > MOST_DRIFT ? 0 : slopes[half / 2];
    }

    private static long median(List<Twin> way, long time, double drift) {
        return way.stream()
                .mapToLong(twin -> twin.delay() - (long) (drift * (twin.one.time() - time)))
                .sorted()
                .toArray()[way.size() / 2];
    }
}
