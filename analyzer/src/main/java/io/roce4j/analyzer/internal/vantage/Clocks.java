package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.internal.vantage.Survey.Sample;
import io.roce4j.codec.capture.CaptureTail;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.agrona.collections.Long2ObjectHashMap;

/** Aligns the clocks of captures by the packets that they share. It reads no further than it takes to link them all. */
public final class Clocks {
    private static final long FIRST_FRAMES = 1 << 13;
    private static final int GROWTH = 4;

    /** So many captures of one packet are compared with each other. */
    private static final int MOST_TWINS = 8;

    private static final long LONGEST_ROTATION_NANOS = 1_000_000_000;

    private final List<Survey> surveys;
    private final Predicate<Overlap> links;
    private List<Clock> clocks = List.of();

    private Clocks(List<? extends Tap> taps, Predicate<Overlap> links) {
        surveys = IntStream.range(0, taps.size())
                .mapToObj(index -> new Survey(index, taps.get(index)))
                .toList();
        this.links = links;
    }

    /** Returns nothing if no two files share packets. */
    public static Optional<List<Clock>> ofFiles(List<Path> files, int[] rocePorts) throws IOException {
        List<FileTap> taps = FileTap.openAll(files, rocePorts);
        try {
            Clocks clocks = new Clocks(taps, Overlap::showsSameTraffic);
            clocks.readOn(FIRST_FRAMES);
            return !clocks.anyLinked() && clocks.followEachOther(files) ? Optional.empty() : clocks.linkAll();
        } finally {
            FileTap.closeAll(taps);
        }
    }

    /** The user has said that these are of the same traffic, so any packet in common will do. */
    static Optional<List<Clock>> ofEnds(Tap here, Tap there) {
        Clocks clocks = new Clocks(List.of(here, there), overlap -> true);
        clocks.readOn(FIRST_FRAMES);
        return clocks.linkAll();
    }

    private Optional<List<Clock>> linkAll() {
        for (long frames = GROWTH * FIRST_FRAMES;
                references() > 1 && !surveys.stream().allMatch(survey -> survey.ended);
                frames *= GROWTH) {
            readOn(frames);
        }
        return anyLinked() ? Optional.of(clocks) : Optional.empty();
    }

    private long references() {
        return clocks.stream().filter(Clock::isReference).count();
    }

    private boolean anyLinked() {
        return references() < clocks.size();
    }

    /** Whether each file starts as the one before it ends. */
    private boolean followEachOther(List<Path> files) throws IOException {
        List<Survey> inOrder = surveys.stream()
                .sorted(Comparator.comparingLong(survey -> survey.first))
                .toList();
        for (int i = 1; i < inOrder.size(); i++) {
            OptionalLong end = CaptureTail.lastTimestampOf(files.get(inOrder.get(i - 1).index));
            long gap = inOrder.get(i).first - end.orElse(0);
            if (end.isEmpty() || gap < 0 || gap > LONGEST_ROTATION_NANOS) {
                return false;
            }
        }
        return true;
    }

    /** Each clock is set by the strongest link that leads to it. The first capture of a group is its reference. */
    private void readOn(long frames) {
        surveys.parallelStream().forEach(survey -> survey.readOn(frames));
        List<Overlap> overlaps = overlaps();
        Clock[] set = new Clock[surveys.size()];
        Queue<Overlap> open =
                new PriorityQueue<>(Comparator.comparingLong(Overlap::strength).reversed());
        for (Survey root : surveys) {
            if (set[root.index] == null) {
                set[root.index] = Clock.REFERENCE;
                overlaps.stream().filter(overlap -> has(overlap, root)).forEach(open::add);
            }
            for (Overlap link = open.poll(); link != null; link = open.poll()) {
                Survey next = set[link.one.index] == null ? link.one : link.other;
                if (set[next.index] == null) {
                    set[next.index] = link.clockOf(next, set[link.one.index + link.other.index - next.index]);
                    overlaps.stream().filter(overlap -> has(overlap, next)).forEach(open::add);
                }
            }
        }
        clocks = Arrays.asList(set);
    }

    private static boolean has(Overlap overlap, Survey survey) {
        return overlap.one.equals(survey) || overlap.other.equals(survey);
    }

    private List<Overlap> overlaps() {
        Long2ObjectHashMap<List<Sample>> byFingerprint = new Long2ObjectHashMap<>();
        Long2ObjectHashMap<Overlap> byPair = new Long2ObjectHashMap<>();
        for (Survey survey : surveys) {
            survey.samples.forEachLong((fingerprint, sample) -> {
                List<Sample> twins = byFingerprint.computeIfAbsent(fingerprint, (long key) -> new ArrayList<>(2));
                for (Sample twin : twins.subList(0, Math.min(MOST_TWINS, twins.size()))) {
                    long pair = (long) twin.survey().index * surveys.size() + survey.index;
                    byPair.computeIfAbsent(pair, (long key) -> new Overlap(twin.survey(), survey))
                            .add(twin, sample);
                }
                twins.add(sample);
            });
        }
        return byPair.values().stream().map(Overlap::close).filter(links).toList();
    }
}
