package io.roce4j.analyzer.internal.vantage;

import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** A sample of one file's packets, chosen alike in every file. */
final class Survey {
    private static final int MOST_SAMPLED = 8192;
    private static final int LEAST_EACH_WAY = 4;
    private static final int LEAST_SHARE = 4;

    private final Map<Long, Sample> samples = new HashMap<>();
    /** A packet is sampled if its fingerprint starts with this many zeros. */
    private int rarity;

    private long first = Long.MAX_VALUE;
    private long last = Long.MIN_VALUE;

    private record Sample(long time, long hosts, boolean forward, boolean unique) {}

    private record Twin(Sample here, long delay) {}

    Survey(Path file, int[] rocePorts) {
        Fingerprint print = new Fingerprint(rocePorts);
        try (CaptureReader reader = CaptureReader.open(file)) {
            while (reader.next()) {
                if (print.take(reader)) {
                    note(print, reader.timestampNanos());
                }
            }
        } catch (IOException e) {
            // What was read counts. Reading it in earnest will say what is wrong.
        }
        samples.values().removeIf(sample -> !sample.unique);
    }

    /** Returns how far the other file's clock is ahead, if the two are vantage points on the same packets. */
    OptionalLong leadOf(Survey other) {
        List<Twin> twins = samples.entrySet().stream()
                .filter(sample -> other.samples.containsKey(sample.getKey()))
                .map(sample -> new Twin(
                        sample.getValue(),
                        Objects.requireNonNull(other.samples.get(sample.getKey())).time - sample.getValue().time))
                .toList();
        if (twins.size() < 2) {
            return OptionalLong.empty();
        }
        Collection<List<Twin>> ways = twins.stream()
                .collect(Collectors.groupingBy(twin -> twin.here.hosts))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElseThrow()
                .stream()
                .collect(Collectors.groupingBy(twin -> twin.here.forward))
                .values();
        // Files that follow each other also share a few packets: those that were resent.
        boolean atOnce = first < other.last && other.first < last;
        boolean muchInCommon = ways.size() == 2
                && ways.stream().allMatch(way -> way.size() >= LEAST_EACH_WAY)
                && twins.size() >= Math.min(countAt(other.rarity), other.countAt(rarity)) / LEAST_SHARE;
        // The path's delay adds to the one direction what it takes from the other.
        return atOnce || muchInCommon
                ? OptionalLong.of(ways.stream().mapToLong(Survey::medianDelay).sum() / ways.size())
                : OptionalLong.empty();
    }

    private long countAt(int leastRarity) {
        return samples.keySet().stream()
                .filter(key -> Long.numberOfLeadingZeros(key) >= leastRarity)
                .count();
    }

    private static long medianDelay(List<Twin> twins) {
        return twins.stream().mapToLong(Twin::delay).sorted().toArray()[twins.size() / 2];
    }

    private void note(Fingerprint print, long time) {
        first = Math.min(first, time);
        last = Math.max(last, time);
        if (Long.numberOfLeadingZeros(print.packet) >= rarity) {
            samples.put(
                    print.packet,
                    new Sample(
                            time,
                            print.source + print.destination,
                            print.source < print.destination,
                            !samples.containsKey(print.packet)));
        }
        if (samples.size() > MOST_SAMPLED) {
            rarity++;
            samples.keySet().removeIf(key -> Long.numberOfLeadingZeros(key) < rarity);
        }
    }
}
